import assert from "node:assert/strict";
import type { Page } from "playwright-core";
import { scenario } from "./harness";
import { openTrigger } from "./trigger-panel";

const daily = { kind: "days", time: "06:15" };
const box = (page: Page) => page.getByLabel("When should it run?");
const words = (page: Page, text: string | RegExp) => page.locator("#box-words", { hasText: text }).waitFor();

async function boxRuns(page: Page) {
  const times = await page.locator("#box-runs li:not([data-skipped]) time").all();
  return Promise.all(times.map((time) => time.getAttribute("datetime")));
}

/** Holds the next request to an address until the returned function is called. */
async function hold(page: Page, address: string): Promise<() => void> {
  let release = () => {};
  const held = new Promise<void>((resolve) => {
    release = resolve;
  });
  // The page may have given the request up by then.
  await page.route(address, (route) => held.then(() => route.continue()).catch(() => {}), { times: 1 });
  return release;
}

scenario("what the box previews is what Enter fills in, and undo brings back what was there", async (scene) => {
  const { page, see } = scene;
  const { draft, nextRuns } = await openTrigger(scene, {
    timezone: "Europe/London",
    rules: [daily, { kind: "hours" }],
    not_before: "2100-03-01",
    max_runs: 2,
    overlap: "queue",
  });
  const before = await draft();
  await box(page).fill("every Friday at 5pm New York");
  await words(page, /Friday at 17:00.*at most 2 runs/);
  await see("changes from Europe/London to America/New_York");
  await page.locator("#box-spoken", { hasText: "First run Fri 5 Mar 2100, 17:00" }).waitFor({ state: "attached" });
  await scene.inspect("box");
  await page.getByLabel("Keep: at most 2 runs").uncheck();
  await page.locator("#box-runs li").nth(4).waitFor();
  const previewed = await boxRuns(page);
  assert.deepEqual(await draft(), before);

  await box(page).press("Enter");
  await see("Kept from before: not before 1 March 2100");
  assert.deepEqual(await nextRuns(), previewed);
  assert.equal((await draft()).overlap, "queue");
  assert.equal(await box(page).inputValue(), "");
  await scene.inspect("box-filled");
  await page.keyboard.press("Control+z");
  await page.locator("[data-filled]").waitFor({ state: "detached" });
  assert.deepEqual(await draft(), before);
});

scenario("readings and completions are chosen from the keyboard, and nothing is guessed", async (scene) => {
  const { page } = scene;
  const { draft } = await openTrigger(scene, { rules: [daily] });
  await box(page).fill("every day at 9 unless it rains");
  await box(page).press("Enter");
  await page.locator('#box-text[aria-invalid="true"]').waitFor();
  await page.locator("#box-refusal mark", { hasText: /unless|rains|it/ }).waitFor();
  await scene.inspect("box-refused");

  await box(page).fill("every wedn");
  await page
    .getByRole("option", { name: /wednesday/i })
    .first()
    .waitFor();
  await page.keyboard.press("ArrowDown");
  const option = page.locator("#box").getByRole("option", { selected: true });
  assert.equal(await box(page).getAttribute("aria-activedescendant"), await option.getAttribute("id"));
  await page.keyboard.press("Enter");
  await words(page, "Wednesday");

  await box(page).fill("biweekly");
  await box(page).press("Enter");
  await page.locator('#box-text[aria-invalid="true"]').waitFor();
  assert.deepEqual((await draft()).rules, [daily]);
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("ArrowDown");
  const chosen = (await option.innerText()).trim();
  await scene.inspect("box-readings");
  await page.keyboard.press("Enter");
  await words(page, chosen);
  await page.keyboard.press("Enter");
  await page.locator("[data-filled]", { hasText: chosen }).waitFor();
});

scenario("half-typed text is neither saved nor lost", async (scene) => {
  const { page, see } = scene;
  const { draft, field, saved } = await openTrigger(scene, { rules: [daily] });
  await box(page).fill("every Monday");
  await field("Time of day").fill("07:00");
  await see("In place of: Every day at 07:00");
  await page.locator("#drawing").locator("..").getByText("note").first().click();
  await box(page).waitFor({ state: "detached" });
  await page.locator('[data-op*="trigger%3Aoffice"][data-op*="op=show"]').first().click();
  await words(page, "Monday");
  await page.getByRole("button", { name: "Publish…" }).click();
  await see("is still in the schedule box");
  await page.getByRole("button", { name: "Cancel" }).click();
  assert.deepEqual((await draft()).rules, [{ ...daily, time: "07:00" }]);

  const releaseReading = await hold(page, "**/reading");
  const asked = page.waitForRequest("**/reading");
  await box(page).fill("every Monday at 8");
  await asked;
  const releaseFill = await hold(page, "**/edit");
  const filling = page.waitForRequest("**/edit");
  await page.keyboard.type(":30pm\n");
  await filling;
  releaseReading();
  await page.keyboard.type(" and");
  releaseFill();
  await page.locator("[data-filled]", { hasText: "Monday at 20:30" }).waitFor();
  await saved();
  assert.equal(await box(page).inputValue(), "every Monday at 8:30pm and");
  await box(page).fill("");
});

scenario("a pasted event of several lines makes a new flow", async (scene) => {
  const { page, see } = scene;
  await page.goto("/new-flow");
  await page.getByRole("textbox", { name: "Name" }).fill("Board pack");
  await box(page).fill("every blue moon");
  await page.getByRole("button", { name: "Create flow" }).click();
  await page.locator("#box-text-error").waitFor();
  assert.equal(await box(page).inputValue(), "every blue moon");
  await box(page).fill("DTSTART;TZID=Europe/Berlin:21000131T080000\r\nRRULE:FREQ=MONTHLY;COUNT=3\r\n");
  await page.locator("#box-runs").waitFor();
  await scene.inspect("new-flow-box");
  const previewed = await boxRuns(page);
  assert.deepEqual(previewed, ["2100-01-31T07:00:00Z", "2100-03-31T06:00:00Z", "2100-05-31T06:00:00Z"]);
  await box(page).press("Enter");
  await page.waitForURL("**/flows/board-pack");
  await see("Sun 31 Jan 2100");
  assert.equal(await page.locator("#t-next li").count(), 3);
});

scenario("a cron field offers the reading of what is not cron, for that rule alone", async (scene) => {
  const { page, see } = scene;
  const { field, press, draft } = await openTrigger(scene, { rules: [daily, { kind: "cron", expr: "0 9 * * *" }] });
  await field("Cron expression").fill("every Tuesday at noon");
  await see("Tuesday at 12:00");
  await scene.inspect("cron-offer");
  await press("Use this reading");
  await page.locator("[data-filled]").waitFor();
  const { rules } = await draft();
  assert.deepEqual(rules[0], daily);
  assert.deepEqual(rules[1].weekdays, ["tue"]);
});
