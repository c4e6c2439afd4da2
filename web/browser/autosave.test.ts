import assert from "node:assert/strict";
import { button, createFromYAML, field, fromMenu, holdReplies, node, openTab, saved, select } from "./editing";
import { scenario } from "./harness";

const twoSteps = `
steps:
  - {id: a, name: A, http: {url: "http://127.0.0.1/a"}, next: [b]}
  - {id: b, name: B, http: {url: "http://127.0.0.1/b"}}
`;

scenario("typing through a slow reply loses no text, caret or focus", async ({ page }) => {
  await createFromYAML(page, "Slow", twoSteps);
  const release = await holdReplies(page);
  const posted = page.waitForRequest("**/edit");
  await field(page, "Header 1 name").fill("X-One");
  await posted;
  await page.keyboard.type("-More");
  await field(page, "URL").fill("http://127.0.0.1/typed");
  await page.keyboard.press("ArrowLeft");
  release();
  await saved(page);
  await page.keyboard.type("_");
  await select(page, "B");
  assert.equal(await field(page, "URL").inputValue(), "http://127.0.0.1/b");
  await page.goto("/flows/slow?node=step:a");
  assert.equal(await field(page, "URL").inputValue(), "http://127.0.0.1/type_d");
  assert.equal(await field(page, "Header 1 name").inputValue(), "X-One-More");
});

const rowsOfEachKind = `
triggers:
  - {id: t, name: T, rules: [{kind: days, time: "01:00"}, {kind: days, time: "02:00"}, {kind: days, time: "03:00"}]}
alerts: [{when: failed, after: 1}, {when: failed, after: 2}, {when: failed, after: 3}]
steps:
  - {id: a, name: A, set: {a: one, b: two, c: three, d: four}, next: [b]}
  - {id: b, name: B, condition: {cases: [{if: "1 > 0"}, {if: "2 > 0"}, {if: "3 > 0"}]}}
`;

scenario("what is typed while rows are being shifted stays in its row", async ({ page }) => {
  await createFromYAML(page, "Rows", rowsOfEachKind);
  const shift = async (buttons: string[], selector: string, row: number, want: string[]) => {
    await saved(page);
    const [inputs, release] = [page.locator(selector), await holdReplies(page)];
    const posted = page.waitForRequest((request) => request.postData()?.includes("action=") ?? false);
    for (const name of buttons) await button(page, name).and(page.locator("#panel *")).click();
    await posted;
    await inputs.nth(row).press("End");
    await page.keyboard.press("Backspace");
    await page.keyboard.type("5");
    release();
    await saved(page);
    assert.equal(await inputs.and(page.locator(":focus")).count(), 1, `${buttons} took the focus`);
    await page.reload();
    assert.deepEqual(await Promise.all((await inputs.all()).map((input) => input.inputValue())), want);
  };
  await select(page, "T");
  await shift(["Remove Rule 1"], "[name$='].time']", 1, ["02:05", "03:00"]);
  await shift(["More for Rule 1", "Duplicate"], "[name$='].time']", 1, ["02:05", "02:05", "03:05"]);
  await select(page, "A");
  await shift(["Remove field 1", "Remove field 1", "Remove field 3"], "[name='set.value']", 1, ["tw5", "four", ""]);
  await select(page, "B");
  await shift(["Try case 3 earlier"], "[name=if]", 1, ["1 > 0", "3 > 0", "2 > 5"]);
  await shift(["Remove case 1"], "[name=if]", 1, ["3 > 5", "2 > 5"]);
  await fromMenu(page, "Settings, tags and alerts");
  await shift(["Remove alert 1"], "[name='alert.after']", 1, ["5", "3"]);
});

scenario("typing is kept while the server is down, and saved when it is back", async ({ page, belfry, see }) => {
  await createFromYAML(page, "Down", twoSteps);
  await belfry.stop();
  await field(page, "URL").fill("http://127.0.0.1/kept");
  await see("Not saved yet");
  await node(page, "B").click();
  await belfry.start();
  await saved(page);
  await page.goto("/flows/down?node=step:a");
  assert.equal(await field(page, "URL").inputValue(), "http://127.0.0.1/kept");
});

scenario("two tabs merge edits of different steps, and ask about the same one", async ({ page, see, inspect }) => {
  await createFromYAML(page, "Shared", twoSteps);
  const other = await page.context().newPage();
  await other.goto("/flows/shared?node=step:b");
  const type = async (tab: typeof page, path: string) => {
    await field(tab, "URL").fill(`http://127.0.0.1/${path}`);
    await tab.locator('#flow:not([data-state="dirty"])').waitFor();
  };
  await type(page, "first");
  await type(other, "second");
  await node(other, "A").getByText("/first").waitFor();

  await select(other, "A");
  await type(other, "theirs");
  await type(page, "mine");
  await see("changed this while you had it open");
  assert.equal(await field(page, "URL").inputValue(), "http://127.0.0.1/mine");
  await inspect("conflict");
  await button(page, "Keep mine").click();
  await node(page, "A").getByText("/mine").waitFor();
  await node(page, "B").getByText("/second").waitFor();
  assert.equal(await button(page, "Undo").getAttribute("aria-disabled"), "true");

  await type(other, "again");
  await button(other, "Use theirs").click();
  await saved(other);
  assert.equal(await field(other, "URL").inputValue(), "http://127.0.0.1/mine");
});

scenario("YAML that cannot be read is kept, named by line and never saved", async ({ page, see, inspect }) => {
  await createFromYAML(page, "Text", twoSteps);
  await openTab(page, "YAML");
  const yaml = field(page, "The draft as YAML");
  const broken = `${await yaml.inputValue()}colour: red\n`;
  await yaml.fill(broken);
  await see(/line \d+: .*colour/);
  await inspect("yaml");
  await page.getByRole("link", { name: "Editor" }).click();
  await button(page, "Cancel").click();
  assert.equal(await yaml.inputValue(), broken);
  await yaml.fill(broken.replace("colour: red", "description: Red").replace("name: B", "name: Bee"));
  await openTab(page, "Editor");
  await node(page, "Bee").waitFor();
  await button(page, "Undo").click();
  await node(page, "B").waitFor();
});
