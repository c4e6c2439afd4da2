import assert from "node:assert/strict";
import { button, createFromYAML, dialog, field, fromMenu, openTab, publish, saved } from "./editing";
import { scenario } from "./harness";

const withRules = (rules: string, step = "set: {}") =>
  `triggers: [{id: schedule, timezone: Asia/Kolkata, rules: [${rules}]}]\nsteps: [{id: work, ${step}}]`;

scenario("a review shows what moves, and versions can be gone back to", async ({ page, see, inspect }) => {
  await createFromYAML(page, "Daily", withRules('{kind: days, time: "09:00"}'));
  await publish(page, 1, "First");
  await see("Draft matches what is live");
  await openTab(page, "YAML");
  const rules = '{kind: days, time: "09:00:01"}, {kind: once, in: 0m}, {kind: cron, expr: "0 0 30 2 *"}';
  await field(page, "The draft as YAML").fill(`name: Daily\n${withRules(rules)}`);
  await see("Draft has 1 change");
  await button(page, "Publish…").click();
  await see("Invalid cron expression");
  await inspect("refusal");
  await button(page, "Disable this rule").click();
  await see("Fires at once");
  await see(/(29|30) moved/);
  await inspect("review");
  await field(page, "Note (optional)").fill("A second later");
  await button(page, "Publish").click();
  await see("v2 live");

  await openTab(page, "Versions");
  await see("+ 09:00:01");
  await inspect("versions");
  await page.getByRole("link", { name: "v1 First" }).click();
  await button(page, "Activate…").click();
  await button(page, "Activate").click();
  await see("v1 live");
  await see("Draft has 1 change");
  await fromMenu(page, "Discard draft");
  await button(page, "Discard").click();
  await see("Draft matches what is live");
  await page.getByRole("link", { name: "v2 A second later" }).click();
  await see("Version 2");
  await button(page, "Copy to draft").click();
  await see("3 rules");
  await button(page, "Undo").click();
  await see("Draft matches what is live");
});

scenario("a discarded draft is restored, and a time that has passed is told of", async ({ page, see, inspect }) => {
  await createFromYAML(page, "Late", withRules("{kind: once, at: 2020-01-01}"));
  await button(page, "Publish…").click();
  await see("will be recorded as missed");
  await inspect("review-missed");
  await button(page, "Publish").click();
  await see("so it is recorded as missed");
  await fromMenu(page, "Settings");
  await field(page, "Tags").fill("afternoon");
  await see("Draft has 1 change");
  await fromMenu(page, "Discard draft");
  await button(page, "Discard").click();
  await see("kept under Versions");
  await page.reload();
  await openTab(page, "Versions");
  await page.getByRole("link", { name: "Draft by" }).click();
  await see("afternoon");
  await inspect("replaced-draft");
  await button(page, "Restore draft").click();
  await see("Draft has 1 change");
});

scenario("a flow is given settings, paused, duplicated and deleted", async ({ page, see, inspect }) => {
  await createFromYAML(page, "Chores", withRules("{kind: days}"));
  await publish(page, 1);
  await fromMenu(page, "Settings");
  await field(page, "Tags").fill("home, weekly");
  await page.getByRole("radio", { name: "Its own" }).check();
  await field(page, "When").selectOption("no_success");
  await field(page, "For").fill("2d");
  await saved(page);
  await inspect("flow-settings");

  await button(page, "Pause").first().click();
  await field(page, "Note (optional)").fill("Holiday");
  await field(page, "Resume by itself at (optional)").fill("2001-01-01T00:00");
  await dialog(page).getByRole("button", { name: "Pause" }).click();
  await see("must be in the future");
  await field(page, "Resume by itself at (optional)").fill("2099-01-01T00:00");
  await dialog(page).getByRole("button", { name: "Pause" }).click();
  await see(/until .*2099.* Holiday/);
  await button(page, "Resume").first().click();
  await page.getByText("Paused by").first().waitFor({ state: "detached" });

  await fromMenu(page, "Duplicate flow");
  await see("Not published");
  await openTab(page, "YAML");
  assert.match(await field(page, "The draft as YAML").inputValue(), /Chores copy\ntags: \[home, weekly\].*after: 2d/s);
  await fromMenu(page, "Delete flow");
  await button(page, "Delete").click();
  await page.waitForURL("**/flows");
  assert.equal((await page.request.get("/flows/chores-copy")).status(), 404);
});

scenario("a trial fires the draft until it is stopped", async ({ page, belfry, receiver, see }) => {
  await createFromYAML(
    page,
    "Tried",
    withRules("{kind: seconds}", `http: {url: "${receiver.url}/{{ $.fire.source }}"}`),
  );
  await page.getByRole("switch", { name: "Trial" }).click();
  await see("Trial is on");
  await receiver.received(1);
  assert.equal(receiver.requests[0].url, "/trial");
  await belfry.api("POST", "/pause");
  await page.reload();
  await see("The trial is paused with everything else");
  await belfry.api("POST", "/resume");
  await page.goto("/flows/tried/runs?source=trial");
  await button(page, "Stop trial").click();
  await page.getByText("Trial is on").waitFor({ state: "detached" });
  await saved(page);
  await page.getByRole("columnheader", { name: "Planned" }).waitFor();
  assert.match(page.url(), /source=trial/);
});
