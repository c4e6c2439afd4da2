import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Locator, Page } from "playwright-core";
import { button, dialog, field, holdReplies, loseNextReply, saved, select, titles } from "./editing";
import { type Scene, scenario } from "./harness";

async function openFlow({ page, belfry }: Scene) {
  await belfry.api("PUT", "/flows/f", {
    name: "F",
    steps: [
      { id: "a", name: "A", set: {}, next: ["b"] },
      { id: "b", name: "B", set: {}, next: ["c"] },
      { id: "c", name: "C", set: {} },
    ],
  });
  await belfry.api("POST", "/flows/f/publish");
  await page.goto("/flows/f");
  return async () => (await belfry.api<{ runs: unknown[] }>("GET", "/runs?flow=f")).runs.length;
}

/** A double click whose second half comes once the first has redrawn the page. */
async function slowDoubleClick(page: Page, control: Locator, redrawn = () => saved(page)): Promise<void> {
  await control.click();
  await redrawn();
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
}

scenario("a double click in the editor acts once, and another click acts again", async (scene) => {
  const { page } = scene;
  const runs = await openFlow(scene);
  await button(page, "Run now").dblclick();
  await saved(page);
  await slowDoubleClick(page, button(page, "Run draft"));
  await saved(page);
  assert.equal(await runs(), 2);
  const release = await holdReplies(page);
  await button(page, "Run now").press("Enter");
  await button(page, "Run now").press("Enter");
  release();
  await saved(page);
  assert.equal(await runs(), 3);

  await select(page, "C");
  await slowDoubleClick(page, button(page, "Delete selected"));
  assert.deepEqual(await titles(page), ["Start", "A", "B"]);
  await slowDoubleClick(page, button(page, "Duplicate selected"));
  assert.deepEqual(await titles(page), ["Start", "A", "B", "B copy"]);
  await button(page, "Undo").dblclick();
  assert.deepEqual(await titles(page), ["Start", "A", "B", "C"]);
});

scenario("asking again after a lost reply acts once", async (scene) => {
  const { page, see, belfry } = scene;
  const runs = await openFlow(scene);
  const pressTwice = async (name: string, address: string) => {
    await loseNextReply(page, address);
    await button(page, name).click();
    await see("cannot be reached");
    await button(page, name).click();
  };
  await pressTwice("Run now", "**/edit");
  await page.locator("#run-banner .badge", { hasText: "Succeeded" }).waitFor();
  assert.equal(await runs(), 1);

  await page.getByRole("link", { name: "Open run" }).click();
  await pressTwice("Rerun", "**/rerun");
  await page.waitForURL("**/runs/2");
  await slowDoubleClick(page, button(page, "Rerun"), () => page.waitForURL("**/runs/3"));
  assert.equal(await runs(), 3);

  await page.goto("/settings/tokens");
  await button(page, "New token").click();
  await field(page, "Name").fill("Deploy");
  await pressTwice("Create token", "**/settings/tokens");
  await see("Your new token");
  const { tokens } = await belfry.api<{ tokens: { name: string }[] }>("GET", "/tokens");
  assert.equal(tokens.filter(({ name }) => name === "Deploy").length, 1);
});

scenario("canceling a run asks plainly, and leaves its logs open", async ({ page, belfry, see }) => {
  await belfry.api("PUT", "/flows/f", {
    name: "F",
    steps: [
      { id: "a", command: { run: "echo first" }, next: ["b"] },
      { id: "b", command: { run: "echo second; sleep 600" } },
    ],
  });
  await belfry.api("POST", "/flows/f/publish");
  const { id } = await belfry.api<{ id: number }>("POST", "/flows/f/run");
  await page.goto(`/runs/${id}`);
  const logs = page.getByRole("group", { name: "Log" });
  await page.locator("#steps summary").nth(1).waitFor();
  await page.reload();
  await page.locator("#steps summary").first().click();
  await logs.getByText("second").waitFor();
  await button(page, "Cancel run").click();
  assert.deepEqual(await dialog(page).locator(".dialog-actions button").allInnerTexts(), [
    "Let it run",
    "Cancel the run",
  ]);
  await button(page, "Cancel the run").click();
  await see("Resume from the stopped step");
  assert.equal(await logs.filter({ visible: true }).count(), 2);
});

scenario("a step that fails while its run is watched unfolds", async ({ page, belfry, see }) => {
  const gate = join(belfry.data, "gate");
  const run = `until [ -e ${gate} ]; do sleep 0.1; done; echo broken; exit 1`;
  await belfry.api("PUT", "/flows/f", { name: "F", steps: [{ id: "a", command: { run } }] });
  await belfry.api("POST", "/flows/f/publish");
  const { id } = await belfry.api<{ id: number }>("POST", "/flows/f/run");
  await page.goto(`/runs/${id}`);
  await page.locator("#steps summary").waitFor();
  await page.reload();
  await page.locator("#steps details[open] summary").click();
  writeFileSync(gate, "");
  await see("Resume from the stopped step");
  assert.ok(await page.getByRole("group", { name: "Log" }).isVisible());
});

scenario("leaving a calendar asks only while it has unsaved edits", async ({ page }) => {
  let asked = 0;
  page.on("dialog", (question) => {
    asked++;
    question.dismiss();
  });
  const leave = () => page.getByRole("link", { name: "All calendars" }).click({ noWaitAfter: true });
  await page.goto("/new-calendar");
  await field(page, "Own dates").fill("2031-05-14 Company day");
  await button(page, "Save calendar").click();
  await page.locator("[name=name][aria-invalid=true]").waitFor();
  await Promise.all([page.waitForEvent("dialog"), leave()]);
  await field(page, "Name").fill("office");
  await button(page, "Save calendar").click();
  await page.waitForURL("**/calendars/office");
  await leave();
  await page.waitForURL("**/calendars");
  assert.equal(asked, 1);
});
