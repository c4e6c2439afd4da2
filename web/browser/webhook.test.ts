import assert from "node:assert/strict";
import { button, createFromYAML, dialog, field, saved, select } from "./editing";
import { scenario } from "./harness";

const post = (address: string, body: string) =>
  fetch(address, { method: "POST", body, headers: { "Content-Type": "application/json" } });

scenario("a webhook catches a sample, builds on it, and shows what it refuses", async ({ page, see, inspect }) => {
  const steps = `steps: [{id: note, name: Note, set: {order: "{{ $.trigger.order }}"}}]`;
  await createFromYAML(page, "Orders", `triggers: [{id: in, name: Shop, webhook: {}}]\n${steps}`);
  const address = await page.locator("#t-address").innerText();
  await button(page, "Catch a sample").click();
  await see("Waiting for a delivery");
  assert.equal((await post(address, `{"order": 1042}`)).status, 200);
  await see(`"order": 1042`);
  await select(page, "Note");
  await see("$.trigger.order");

  await select(page, "Shop");
  await field(page, "Signature to check").selectOption("stripe");
  await see("name the secret with which the sender signs");
  assert.equal((await post(address, "{}")).status, 404);
  await saved(page);
  await button(page, "Replace…").click();
  await dialog(page).getByRole("button", { name: "Replace" }).click();
  await see("The trigger has a new address");
  assert.notEqual(await page.locator("#t-address").innerText(), address);
  await see("Refused deliveries");
  await inspect("webhook");
});
