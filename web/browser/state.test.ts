import assert from "node:assert/strict";
import { button, createFromYAML, dialog, field, openTab, publish, saved, select } from "./editing";
import { scenario } from "./harness";

const flow = `
steps:
  - {id: send, name: Send, for_each: "[1, 0, 2]", http: {url: "{{ $.vars.SHOP }}/{{ 2 / $.item }}"}}
  - {id: keep, name: Keep, remember: {count: "{{ ($.state.count ?? 0) + 1 }}"}}
`;

scenario("a flow uses a variable, goes on past an item and remembers", async ({ page, receiver, see, inspect }) => {
  await page.goto("/settings/vars");
  await button(page, "New variable").click();
  await field(page, "Name").fill("SHOP");
  await field(page, "Value").fill(`${receiver.url}\n`);
  await button(page, "Save").click();
  await see("no flow uses it");

  await createFromYAML(page, "Counter", flow);
  await select(page, "Send");
  await page.locator('#values [data-path="$.vars.SHOP"]').waitFor();
  await page.locator('#values [data-path="$.state.count"]').waitFor();
  await page.getByText("Repeat for each item").click();
  await field(page, "At a time").fill("2");
  await field(page, "If an item fails").selectOption("continue");
  await saved(page);
  await see("2 at a time · goes on after a failure");
  await inspect("parallel");
  await publish(page, 1);
  const run = async () => {
    await button(page, "Run now").click();
    await page.locator("#run-banner .badge", { hasText: "Succeeded" }).waitFor();
  };
  await run();

  await openTab(page, "State");
  await see("run #1");
  await inspect("state");
  await button(page, "Edit count").click();
  await field(page, "Value").fill("41");
  // Someone else gets there first.
  const other = await page.request.post("/flows/counter/state", { form: { name: "count", value: "7", revision: "1" } });
  assert.ok(other.ok());
  await button(page, "Save").click();
  await dialog(page).getByText("has set count to 7").waitFor();
  await inspect("state-overtaken");
  await button(page, "Save").click();
  await page.locator("#state-values").getByText("41", { exact: true }).waitFor();

  await page.goto("/runs/1");
  await see("Send: 1 of 3 items failed");
  await see("2 succeeded, 1 failed");
  await button(page, "Rerun").click();
  await see("Its state was not kept");
  await inspect("not-kept");
  await page.goto("/settings/vars");
  await page.getByRole("link", { name: "counter" }).waitFor();
  await inspect("variables");
});
