import assert from "node:assert/strict";
import { scenario } from "./harness";
import { openTrigger } from "./trigger-panel";

const daily = { timezone: "Europe/Berlin", rules: [{ kind: "days", time: "07:00" }] };

scenario("one rule has several times and chosen months", async (scene) => {
  const { field, press, saved, choose, expectRule } = await openTrigger(scene, daily);
  await press("Add a time");
  await field("Time of day 2").fill("25:00");
  await scene.see("no such time");
  assert.equal(await field("Time of day").getAttribute("aria-invalid"), null);
  await field("Time of day 2").fill("1pm");
  await saved();
  await press("Add a time");
  await press("Remove time 2");
  await expectRule("Every day at 07:00 and 14:00", { kind: "days", times: ["07:00", "14:00"] });

  await press("More for Rule 1");
  await press("Only in some months");
  await field("April").check();
  const inApril = { months: ["apr"], times: ["07:00", "14:00"] };
  await expectRule("Every day at 07:00 and 14:00, only in April", { kind: "days", ...inApril });
  await scene.inspect("times-and-months");

  await choose("Years");
  await scene.see("These are other times");
  await expectRule("Every year on 1 April at 07:00 and 14:00", { kind: "years", days: [1], ...inApril });
  await scene.inspect("years");
});

scenario("an RRULE is typed or built", async (scene) => {
  const { page } = scene;
  const { field, press, saved, draft } = await openTrigger(scene, daily);
  const expr = async () => (await draft()).rules[0].expr;
  await press("More for Rule 1");
  await press("Write as RRULE");
  assert.equal(await expr(), "FREQ=DAILY");
  const text = page.getByRole("textbox", { name: "RRULE" });
  await text.fill("FREQ=WEEKLY;BYDAY=MON");
  await scene.see("BYDAY cannot be");
  await text.fill("FREQ=MONTHLY;BYMONTHDAY=13");
  await saved();
  await field("Friday").check();
  await saved();
  await field("Ending").selectOption("count");
  assert.equal(await expr(), "FREQ=MONTHLY;COUNT=10;BYMONTHDAY=13;BYDAY=FR");
  assert.equal(await text.inputValue(), await expr());
  await scene.see("but only if it is Friday");
  await scene.inspect("rrule");
});

scenario("Copy as follows the rule, and says why not", async (scene) => {
  const { page } = scene;
  const { field, saved } = await openTrigger(scene, daily);
  await page.getByText("Copy as", { exact: true }).click();
  await scene.see("0 7 * * *");
  await scene.see("OnCalendar=*-*-* 07:00:00 Europe/Berlin");
  await field("Every how many days").fill("45");
  await saved();
  await scene.see("Cron cannot say this, because it counts 45 days from a start.");
  assert.match(await page.locator("#t-copy-rrule-0").innerText(), /T070000\nRRULE:FREQ=DAILY;INTERVAL=45$/);
  await scene.inspect("copy-as");
});
