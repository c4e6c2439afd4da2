import assert from "node:assert/strict";
import { scenario } from "./harness";
import { openTrigger } from "./trigger-panel";

const fortnight = { kind: "weeks", every: 2, weekdays: ["mon", "wed"], time: "08:15" };

scenario("the preview explains itself, and a click skips one run", async (scene) => {
  const { page, see } = scene;
  const { field, press, draft, nextRuns } = await openTrigger(scene, {
    name: "Sync times",
    timezone: "America/New_York",
    not_before: "2100-03-09",
    rules: [
      { ...fortnight, from: "2100-03-08" },
      { kind: "cron", expr: "30 2 * * 0,4" },
    ],
  });
  await see("there is no 02:30 that day");
  await see("13:15 yours");
  await scene.inspect("preview");
  assert.ok((await nextRuns()).includes("2100-03-14T07:00:00Z"));
  await press("Skip it instead");
  assert.ok(!(await nextRuns()).includes("2100-03-14T07:00:00Z"));

  const day = page.locator("#t-day-2100-03-11");
  await day.hover();
  const place = await day.boundingBox();
  await press("Skip the run on Thursday 11 March at 02:30");
  assert.deepEqual(await day.boundingBox(), place);
  assert.deepEqual((await draft()).skip_dates, ["2100-03-11"]);
  await field("Ask about date").fill("2100-03-11");
  await field("Ask about time").fill("2:30am");
  await page.locator("#t-answer", { hasText: /No\..*skip/ }).waitFor();
  await scene.inspect("skipped");
  await press("Restore the run on Thursday 11 March");
  await page.locator("#t-answer", { hasText: "Yes." }).waitFor();
  await press("Show more");
  assert.equal((await nextRuns()).length, 20);
  await press("Next month");
  await see("April 2100");
});

scenario("the timezone picker is searched from the keyboard", async (scene) => {
  const { page, see } = scene;
  const { draft } = await openTrigger(scene, { rules: [{ kind: "hours", every: 6 }] });
  await page.locator("#t-timezone").press("Enter");
  await page.getByRole("option", { name: /Europe\/London.*Your browser/, selected: true }).waitFor();
  await page.keyboard.type("+5:30");
  await page.getByRole("option", { name: "Asia/Kolkata (UTC+05:30)", selected: true }).waitFor();
  await scene.inspect("zones");
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await see("Colombo time");

  await page.keyboard.type("NYC");
  await page.getByRole("option", { name: /America\/New_York/, selected: true }).waitFor();
  await page.locator("#t-zone-search").fill("mumbai");
  await page.keyboard.press("Enter");
  await see("Kolkata time");
  assert.equal((await draft()).timezone, "Asia/Kolkata");
});

scenario("a slow reply neither overwrites newer typing nor takes the focus", async (scene) => {
  const { page } = scene;
  const { field, expectRule } = await openTrigger(scene, { rules: [{ kind: "cron", expr: "0 9 * * *" }] });
  let release = () => {};
  const held = new Promise<void>((resolve) => {
    release = resolve;
  });
  await page.route("**/edit", (route) => held.then(() => route.continue()), { times: 1 });
  const posted = page.waitForRequest("**/edit");
  await field("Cron expression").fill("0 10 * * 1");
  await posted;
  await page.keyboard.type("-5");
  release();
  await expectRule("At 10:00, Monday through Friday", { kind: "cron", expr: "0 10 * * 1-5" });
  await page.keyboard.type(",0");
  assert.equal(await field("Cron expression").inputValue(), "0 10 * * 1-5,0");
});

scenario("a live trigger keeps its fortnight, and is paused and run from its panel", async (scene) => {
  const { page, see } = scene;
  const { field, press, choose, draft } = await openTrigger(scene, { rules: [fortnight] }, true);
  await see("Counts from the week of");
  await field("Time of day").fill("09:30");
  assert.match(String((await draft()).rules[0].from), /^\d{4}-\d\d-\d\d$/);

  for (const fold of await page.locator("#panel summary").all()) await fold.click();
  await choose("Run them all");
  await choose("Queue them all");
  await field("Business days").click();
  await page.keyboard.type("uk");
  await page.getByRole("option", { name: /United Kingdom/, selected: true }).waitFor();
  await scene.inspect("calendar-picker");
  await page.keyboard.press("Enter");
  await field("On any other day").selectOption("previous");
  await field("Window opens at").fill("08:00");
  await field("Stop after this many runs").fill("12");
  await field("Start up to this much later").fill("5m");
  await choose("JSON");
  await field("Value").fill('{"region": eu}');
  await see("not valid JSON at line 1");
  await field("Value").fill('{"region": "eu"}');
  await page.locator("#t-sample", { hasText: /"region": "eu"[\s\S]*"Readable time": "9:30:00 am"/ }).waitFor();
  const { rules: _, ...settings } = await draft();
  assert.deepEqual(settings, {
    id: "office",
    missed: "all",
    overlap: "queue",
    calendar: "gb",
    non_business_day: "previous",
    window: { from: "08:00" },
    max_runs: 12,
    jitter: "5m",
    input: { type: "json", value: '{"region": "eu"}' },
  });
  await scene.inspect("settings");

  await press("Pause trigger");
  await page.getByRole("dialog").getByLabel("Note").fill("stocktaking");
  await page
    .getByRole("dialog")
    .getByRole("button", { name: /^Pause/ })
    .click();
  await page.locator("#t-status", { hasText: /Paused.*stocktaking/ }).waitFor();
  await press("Resume trigger");
  await page.locator("#t-status", { hasText: /Next run.*0 skipped for overlap/ }).waitFor();
  await page.locator("#t-run").click();
  await see("Succeeded");
});

scenario("rules come and go, and dates are typed, without losing the focus", async (scene) => {
  const { page, see } = scene;
  const { field, press, saved, draft } = await openTrigger(scene, { rules: [fortnight] });
  const focused = () => page.evaluate(() => document.activeElement?.id);
  await press("Add rule");
  assert.equal(await focused(), "t-rules-1-kind-days");
  await press("More for Rule 2");
  await page.locator("#t-rules-1-actions").getByRole("button", { name: "Duplicate" }).click();
  await see(/two runs/i);
  await press("More for Rule 3");
  await press("Turn off");
  await scene.inspect("several");
  await press("Remove Rule 1");
  assert.equal(await focused(), "t-add-rule");

  await press("More for Rule 1");
  await press("Set a start date");
  for (const key of [..."05052100", "Backspace", ..."2101"]) {
    await page.keyboard.press(key);
    await saved();
  }
  assert.equal(await field("Start date").inputValue(), "2101-05-05");
  assert.deepEqual((await draft()).rules, [
    { kind: "days", time: "09:00", from: "2101-05-05" },
    { kind: "days", time: "09:00", disabled: true },
  ]);
});

scenario("a zone that misleads is corrected with one click", async (scene) => {
  const { press, draft } = await openTrigger(scene, {
    timezone: "Etc/GMT+2",
    rules: [{ kind: "days", time: "09:00" }],
  });
  await scene.see("the sign in such names is reversed");
  await scene.inspect("zone-notice");
  await press("Use Europe/Athens");
  await scene.see("Athens time");
  assert.equal((await draft()).timezone, "Europe/Athens");
});
