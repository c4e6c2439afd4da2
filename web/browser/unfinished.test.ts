import assert from "node:assert/strict";
import { scenario } from "./harness";
import { openTrigger } from "./trigger-panel";

const incomplete = "date is incomplete or does not exist";
const fortnight = { kind: "weeks", every: 2, weekdays: ["fri"], time: "09:00", from: "2100-03-05" };

scenario("a date that is half typed or impossible keeps the old one", async (scene) => {
  const { page, see } = scene;
  const { field, draft, saved } = await openTrigger(scene, { not_after: "2101-03-31", rules: [fortnight] });
  await page.getByText("Hours and limits").click();
  await field("Not after date").pressSequentially("06");
  await page.locator("#t-not_after-error", { hasText: incomplete }).waitFor();
  await field("Start date").press("Backspace");
  await field("Time of day").fill("10:00");
  await page.locator("#t-rules-0-from-error", { hasText: incomplete }).waitFor();
  assert.deepEqual(await draft(), { id: "office", not_after: "2101-03-31", rules: [{ ...fortnight, time: "10:00" }] });
  await scene.inspect("unfinished");

  // The parts that were not touched are still there.
  await field("Not after date").pressSequentially("07");
  await field("Start date").pressSequentially("03");
  assert.equal((await draft()).not_after, "2101-07-31");
  assert.equal(await page.locator("#panel .error").count(), 0);

  await field("Not before date").pressSequentially("0301");
  await page.getByRole("button", { name: /^Publish/ }).click();
  await see("keeps it from being saved");
  await page.keyboard.press("Escape");
  await field("Not before date").click({ position: { x: 16, y: 16 } });
  for (const key of ["Backspace", "Tab", "Backspace"]) await page.keyboard.press(key);
  await saved();
  await page.locator("#t-not_before-error").waitFor({ state: "detached" });
});

scenario("a pause with a date and no time is not sent", async (scene) => {
  const { page, see } = scene;
  const { press } = await openTrigger(scene, { rules: [fortnight] }, true);
  await press("Pause trigger");
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel("Resume by itself").pressSequentially("03012100");
  await dialog.getByRole("button", { name: /^Pause/ }).click();
  await see("needs a date that exists and a time of day");
  await scene.inspect("unfinished-pause");
  await dialog.getByLabel("Resume by itself").fill("2100-03-01T09:00");
  assert.equal(await dialog.locator(".error").count(), 0);
  await dialog.getByRole("button", { name: /^Pause/ }).click();
  await page.locator("#t-status", { hasText: /Paused until .*2100/ }).waitFor();
});

scenario("any form refuses a number that is none, and never reads it as empty", async ({ page, see }) => {
  await page.goto("/runs");
  await page.locator("#run-filters").evaluate((form) => {
    form.insertAdjacentHTML("afterbegin", '<input type="number" name="count" aria-label="Count">');
  });
  await page.getByLabel("Count", { exact: true }).pressSequentially("1e");
  await page.keyboard.press("Enter");
  await see("This is not a number.");
  const sent = await page.locator("#run-filters").evaluate((form: HTMLFormElement) => new FormData(form).get("count"));
  assert.equal(sent, "incomplete");
});

scenario("a typed range is refused at its field", async (scene) => {
  const { page } = scene;
  const { field } = await openTrigger(scene, { rules: [fortnight] }, true);
  await page.goto("/runs?range=custom");
  await field("From").fill("2027-06-31");
  await page.locator("#run-filters .error", { hasText: "no such date" }).waitFor();
  await scene.inspect("unfinished-range");
  await page.goto("/flows/sync/backfill");
  await field("To").fill("2027-06-");
  await page.locator("#field-to-error", { hasText: "not a date" }).waitFor();
});

scenario("an impossible date leaves nothing behind", async (scene) => {
  const { page, see } = scene;
  const { field, draft, saved, press } = await openTrigger(scene, { not_after: "2101-03-31", rules: [fortnight] });
  await page.getByText("Hours and limits").click();
  await field("Not after date").pressSequentially("11", { delay: 400 });
  await see(incomplete);
  assert.equal((await draft()).not_after, "2101-03-31");

  await page.getByRole("button", { name: "Add trigger", exact: true }).click();
  await press("Go on without it");
  await page.locator('#flow-page:not([data-node="trigger:office"])').waitFor();
  await saved();
  assert.ok(await page.locator("#t-not_after").evaluate((input: HTMLInputElement) => input.validity.valid));
});
