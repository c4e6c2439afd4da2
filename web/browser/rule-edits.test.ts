import assert from "node:assert/strict";
import { scenario } from "./harness";
import { openTrigger } from "./trigger-panel";

const fortnight = { kind: "weeks", every: 2, weekdays: ["fri"], time: "09:00" };

scenario("a slip in a period keeps its unit, and is quoted as typed", async (scene) => {
  const { page } = scene;
  const { field, saved, expectRule } = await openTrigger(scene, { rules: [{ kind: "interval", period: "3d" }] });
  await field("Length of the period").fill("3q");
  await saved();
  assert.match(await page.locator("#t-rules-0-period-error").innerText(), /^"q" is not a unit/);
  await page.keyboard.press("Backspace");
  await expectRule("Every 3 days, counted from publishing", { kind: "interval", period: "3d" });
  await page.keyboard.type("w");
  await expectRule("Every 3 weeks, counted from publishing", { kind: "interval", period: "3w" });
  await page.keyboard.press("Backspace");
  await expectRule("Every 3 days, counted from publishing", { kind: "interval", period: "3d" });
});

scenario("one skipped time of a day follows its rule as the time is retyped", async (scene) => {
  const rules = ["09:00", "17:00"].map((time) => ({ kind: "days", time }));
  const { field, press, saved, draft } = await openTrigger(scene, { not_before: "2100-03-01", rules });
  await press(/Tuesday 2 March/);
  await press("Skip 09:00");
  for (const typed of ["09:", "09:3", "09:30"]) {
    await field("Time of day").first().fill(typed);
    await saved();
  }
  assert.deepEqual((await draft()).skip_dates, ["2100-03-02T09:30"]);
});

scenario("a switch of kind that changes the times says so, and can be taken back", async (scene) => {
  const { page, see } = scene;
  const rule = { ...fortnight, from: "2100-03-05" };
  const { choose, press, draft } = await openTrigger(scene, { rules: [rule] });
  await choose("Cron");
  await see("Cron cannot say “Every 2 weeks on Friday at 09:00, from 5 March 2100”");
  await scene.inspect("switched");
  await press("Go back to that");
  assert.deepEqual((await draft()).rules, [rule]);

  for (const width of [1440, 1280, 1100, 900, 390]) {
    await page.setViewportSize({ width, height: 800 });
    const top = async (kind: string) => (await page.locator(`#t-rules-0-kind-${kind}`).boundingBox())?.y;
    assert.equal(await top("cron"), await top(width >= 1280 ? "seconds" : "once"), `at ${width} px`);
  }
});

scenario("a fortnight typed to start on a Saturday begins on the next Friday", async (scene) => {
  const { field, press, nextRuns } = await openTrigger(scene, { rules: [fortnight] });
  await press("More for Rule 1");
  await press("Set a start date");
  await field("Start date").pressSequentially("01092100", { delay: 150 });
  assert.deepEqual((await nextRuns()).slice(0, 2), ["2100-01-15T09:00:00Z", "2100-01-29T09:00:00Z"]);
  assert.equal(await field("Start date").inputValue(), "2100-01-09");
});

scenario("skipped days stay skipped, and their controls are at hand", async (scene) => {
  const { page, see } = scene;
  const rules = [{ kind: "days", time: "09:00" }];
  const { field, press, choose, draft, nextRuns } = await openTrigger(scene, { not_before: "2100-03-01", rules });
  await press("Skip the run on Tuesday 2 March");
  await field("Time of day").fill("09:30");
  assert.deepEqual((await nextRuns()).slice(0, 2), ["2100-03-01T09:30:00Z", "2100-03-03T09:30:00Z"]);
  await page.getByText("Holidays and skipped dates").click();
  await field("Skip a date").fill("2100-03-04");
  await page.keyboard.press("Enter");
  await see("2 days skipped");
  assert.deepEqual((await draft()).skip_dates, ["2100-03-02", "2100-03-04"]);

  await page.setViewportSize({ width: 1280, height: 640 });
  await choose("Hours");
  await press(/Wednesday 31 March/);
  const inSight = await page.locator("#t-whole-day").evaluate((button) => {
    const { x, y, width, height } = button.getBoundingClientRect();
    return document.elementFromPoint(x + width / 2, y + height / 2) === button;
  });
  assert.ok(inSight);
});

scenario("a time that the clocks skip is answered with No, and a Once rule that has run is done", async (scene) => {
  const { page, see, belfry } = scene;
  const at = new Date(Date.now() + 5000).toISOString().replace(/\.\d+/, "");
  const rules = [{ kind: "once", at }, { kind: "minutes" }];
  const { field } = await openTrigger(scene, { timezone: "America/New_York", rules }, true);
  await field("Ask about date").fill("2100-03-14");
  await field("Ask about time").fill("02:17");
  await page.locator("#t-answer", { hasText: /No\..*there is no 02:17/ }).waitFor();
  await page.waitForFunction((time) => Date.now() > Date.parse(time), at);
  await page.goto(`${belfry.url}/flows/sync`);
  await see("This rule is done");
  assert.equal(await page.getByText(/Change it to Now|Clocks go/).count(), 0);
});

scenario("a duplicate of a live fortnight is given its weeks", async (scene) => {
  const { page } = scene;
  const { press, saved, draft } = await openTrigger(scene, { rules: [fortnight] }, true);
  await press("More for Rule 1");
  await page.locator("#t-rules-0-copy").click();
  await saved();
  const [original, copy] = (await draft()).rules;
  assert.deepEqual(original, fortnight);
  assert.match(String(copy.from), /^\d{4}-\d\d-\d\d$/);
});
