import assert from "node:assert/strict";
import { scenario } from "./harness";
import { openTrigger } from "./trigger-panel";

const daily = { rules: [{ kind: "days", time: "09:00" }] };

scenario("seconds, minutes, hours and days read as sentences", async (scene) => {
  const { field, choose, expectRule, nextRuns } = await openTrigger(scene, daily);
  await choose("Seconds");
  await field("Every how many seconds").fill("60");
  await scene.see("must be from 1 to 59");
  await scene.inspect("seconds");
  await field("Every how many seconds").fill("20");
  await expectRule("Every 20 seconds", { kind: "seconds", every: 20 });
  await scene.see("4,320");

  await choose("Minutes");
  await expectRule("Every 20 minutes", { kind: "minutes", every: 20 });
  await scene.inspect("minutes");

  await choose("Hours");
  await field("Every how many hours").fill("6");
  await field("Minute").fill("30");
  await expectRule("Every 6 hours at minute 30", { kind: "hours", every: 6, minute: 30 });
  for (const at of await nextRuns()) assert.match(at ?? "", /T(00|06|12|18):30:00Z/);
  await scene.inspect("hours");

  await choose("Days");
  await field("Every how many days").fill("three");
  await scene.see("is not a whole number");
  await field("Time of day").fill("5pm");
  await expectRule("Every 6 days at 17:00", { kind: "days", every: 6, time: "5pm" });
  assert.equal(await field("Every how many days").inputValue(), "three");
  await scene.inspect("days");
});

scenario("weeks and months are built with the keyboard", async (scene) => {
  const { page } = scene;
  const { field, choose, saved, expectRule } = await openTrigger(scene, daily);
  await page.getByRole("radio", { name: "Days" }).focus();
  await page.keyboard.press("ArrowRight");
  await saved();
  for (const key of ["Tab", "2", "Tab", "Tab", "Tab", "Space"]) await page.keyboard.press(key);
  await expectRule("Every 2 weeks on Monday and Wednesday at 09:00", {
    kind: "weeks",
    every: 2,
    weekdays: ["mon", "wed"],
    time: "09:00",
  });
  await scene.inspect("weeks");

  await choose("Months");
  await field("Every how many months").fill("1");
  await field("Day 31").check();
  await scene.see(/31st/);
  await scene.inspect("months");
  await field("Choose days by").selectOption("nth");
  await field("Which day").selectOption("business");
  await saved();
  await field("Which one").selectOption("-1");
  await expectRule("Every month on the last business day at 09:00", {
    kind: "months",
    every: 1,
    nth: -1,
    day: "business",
    time: "09:00",
  });
});

scenario("interval and once say their zone and offer fixes", async (scene) => {
  const { field, choose, press, draft, nextRuns, expectRule } = await openTrigger(scene, daily);
  await choose("Interval");
  await field("Unit of the period").selectOption("h");
  await field("Length of the period").fill("1.5");
  await scene.see("a whole number and one unit");
  await scene.inspect("interval");
  await press("Use 90m");
  await expectRule("Every 90 minutes", { kind: "interval", period: "90m" });
  await field("Start date").fill("2100-07-01");
  await field("Start time").fill("10:00");
  assert.deepEqual((await nextRuns()).slice(0, 2), ["2100-07-01T10:00:00Z", "2100-07-01T11:30:00Z"]);
  await press("Use mine (London)");
  assert.equal((await draft()).timezone, "Europe/London");

  await choose("Once");
  assert.deepEqual(await nextRuns(), ["2100-07-01T09:00:00Z"]);
  await field("Run date").fill("2020-01-01");
  await scene.see("has passed");
  await scene.inspect("once");
  await press("Change it to Now");
  await expectRule("Once, as soon as it is published", { kind: "once", in: "0m" });
});

scenario("cron is typed, explained, fixed and built", async (scene) => {
  const { page, see } = scene;
  const { field, choose, press, saved, expectRule } = await openTrigger(scene, daily);
  await choose("Cron");
  const expr = field("Cron expression");
  await expr.fill("");
  await expr.pressSequentially("30 2 * * 0,4", { delay: 70 });
  await expectRule("At 02:30, only on Sunday and Thursday", { kind: "cron", expr: "30 2 * * 0,4" });
  await see("5L is the last Friday");
  assert.equal(await page.locator(".cron-mirror mark").innerText(), "0,4");
  assert.ok(await field("Thursday").isChecked());
  await scene.inspect("cron");
  await page.keyboard.press("Home");
  await see("*/15 is every 15 minutes");

  await field("Sunday").uncheck();
  await saved();
  assert.equal(await expr.inputValue(), "30 2 * * 4");

  await expr.fill("0 15 10 ? * 6L");
  await see("numbers are ambiguous");
  await scene.inspect("cron-refused");
  await press(/As Quartz reads it/);
  await expectRule("At 10:15, on the last Friday of the month", { kind: "cron", expr: "0 15 10 ? * FRIL" });
  assert.equal(await field("Period").inputValue(), "custom");
  assert.ok(await expr.evaluate((input) => input === document.activeElement));

  await press("Presets");
  await press(/Weekdays at 09:00/);
  await expectRule("At 09:00, Monday through Friday", { kind: "cron", expr: "0 9 * * 1-5" });
});
