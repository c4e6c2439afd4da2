import assert from "node:assert/strict";
import type { Page } from "playwright-core";
import { button, dialog, field, holdReplies, loseNextReply, node, saved } from "./editing";
import { type Scene, scenario } from "./harness";
import { openTrigger } from "./trigger-panel";

interface Step {
  id: string;
  name: string;
  next?: string[];
  http: { url: string; json?: unknown };
}

const url = (path: string) => `http://127.0.0.1/${path}`;

/** Opens a flow of two steps, which someone else can change through the API. */
async function share({ page, belfry }: Scene, suffix: string) {
  const save = (steps: Step[]) => belfry.api("PUT", "/flows/shared", { name: "Shared", steps });
  const steps = async () => (await belfry.api<{ draft: { steps: Step[] } }>("GET", "/flows/shared")).draft.steps;
  await save([
    { id: "a", name: "A", http: { url: url("a"), json: { n: 1 } }, next: ["b"] },
    { id: "b", name: "B", http: { url: url("b") } },
  ]);
  await page.goto(`/flows/shared${suffix}`);
  return {
    steps: () => saved(page).then(steps),
    async theyChange(change: (steps: Step[]) => void) {
      const edited = await steps();
      change(edited);
      await save(edited);
    },
  };
}

const urls = (steps: Step[]) => steps.map((step) => step.http.url);
const theirChanges = (page: Page) => page.getByRole("group", { name: "What they changed" });

scenario("half-typed YAML shows what others save, and keeps it", async (scene) => {
  const { page, inspect } = scene;
  const { steps, theyChange } = await share(scene, "/yaml");
  const yaml = field(page, "The draft as YAML");
  const text = await yaml.inputValue();
  await yaml.fill(`${text}tags: [`);
  await saved(page);
  await theyChange(([, b]) => Object.assign(b.http, { url: url("theirs") }));
  await page.keyboard.type("x");
  await page.locator("#yaml-missing").getByText(url("theirs")).waitFor();
  await page.keyboard.type("]");
  await saved(page);
  await yaml.fill(`${text.replace("/a", "/mine")}tags: [x] # so far`);
  assert.deepEqual(urls(await steps()), [url("mine"), url("theirs")]);
  assert.match(await yaml.inputValue(), /# so far$/);
  await inspect("yaml-behind");

  await theyChange(([a]) => Object.assign(a.http, { url: url("too") }));
  await yaml.fill(text.replace("/a", "/again"));
  await theirChanges(page).getByText(url("too")).waitFor();
  await button(page, "Keep mine").click();
  assert.deepEqual(urls(await steps()), [url("again"), url("theirs")]);
  await button(page, "Show them in the text").click();
  await saved(page);
  assert.match(await yaml.inputValue(), /again[\s\S]*theirs/);
});

scenario("a half-typed JSON body survives a conflict, and so does their edit", async (scene) => {
  const { page, inspect } = scene;
  const { steps, theyChange } = await share(scene, "?node=step:a");
  const body = page.locator("[name='http.json']");
  await theyChange(([a]) => Object.assign(a.http, { url: url("theirs") }));
  await body.fill('{"n": ');
  await theirChanges(page).getByText(url("theirs")).waitFor();
  await inspect("json-conflict");
  await button(page, "Keep mine").click();
  await saved(page);
  assert.equal(await field(page, "URL").inputValue(), url("theirs"));
  await body.press("End");
  await page.keyboard.type("2}");
  assert.deepEqual((await steps())[0].http, { url: url("theirs"), json: { n: 2 } });
});

scenario("typing follows a step that someone else renames", async (scene) => {
  const { page } = scene;
  const { steps, theyChange } = await share(scene, "?node=step:b");
  await theyChange(([a, b]) => {
    a.next = ["send"];
    Object.assign(b, { id: "send", name: "Send" });
  });
  await field(page, "URL").fill(url("mine"));
  await saved(page);
  await page.keyboard.type("-more");
  assert.deepEqual((await steps())[1], { id: "send", name: "Send", http: { url: url("mine-more") } });
});

scenario("typing goes on after the reply to a save or a rename is lost", async (scene) => {
  const { page, see } = scene;
  const { steps } = await share(scene, "?node=step:b");
  await loseNextReply(page);
  await field(page, "Step name").fill("Sen");
  await see("Not saved yet");
  await page.keyboard.type("d");
  assert.deepEqual((await steps())[1], { id: "send", name: "Send", http: { url: url("b") } });
  assert.equal(await button(page, "Undo").getAttribute("aria-disabled"), "false");

  await page.getByTitle("Change the id").click();
  await field(page, "Id").fill("post");
  await loseNextReply(page);
  await button(page, "Change id").click();
  await see("cannot be reached");
  await dialog(page).getByRole("button", { name: "Cancel" }).click();
  await field(page, "URL").fill(url("mine"));
  assert.deepEqual((await steps())[1], { id: "post", name: "Send", http: { url: url("mine") } });
});

scenario("a builder click and a text edit in one round trip are both kept", async (scene) => {
  const { page } = scene;
  const panel = await openTrigger(scene, { name: "Office", rules: [{ kind: "cron", expr: "0 9 * * 1" }] });
  const expression = panel.field("Cron expression");
  const tick = (day: string) => page.getByRole("checkbox", { name: day }).check();
  const typeFirst = async (text: string) => {
    await expression.press("Home");
    await page.keyboard.press("Delete");
    await page.keyboard.type(text);
  };
  const inOneRoundTrip = async (first: () => Promise<void>, meanwhile: () => Promise<void>, want: string) => {
    const release = await holdReplies(page);
    await Promise.all([page.waitForRequest("**/edit"), first()]);
    await meanwhile();
    release();
    assert.equal((await panel.draft()).rules[0].expr, want);
    assert.equal(await expression.inputValue(), want);
  };
  await inOneRoundTrip(
    () => tick("Wednesday"),
    () => typeFirst("3"),
    "3 9 * * 1,3",
  );
  await page.keyboard.type("0");
  assert.equal((await panel.draft()).rules[0].expr, "30 9 * * 1,3");
  await inOneRoundTrip(
    () => field(page, "Trigger name").fill("Shop"),
    () => typeFirst("4").then(() => tick("Friday")),
    "40 9 * * 1,3,5",
  );
});

scenario("on a phone, a step's form opens in sight", async (scene) => {
  const { page } = scene;
  await page.setViewportSize({ width: 390, height: 664 });
  await share(scene, "");
  await node(page, "B").click();
  await page.waitForFunction(() => {
    const input = document.querySelector<HTMLInputElement>("[name='http.url']");
    return input?.value.endsWith("/b") && input.getBoundingClientRect().bottom < innerHeight;
  });
});
