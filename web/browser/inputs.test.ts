import assert from "node:assert/strict";
import { button, createFlow, dialog, field, fromMenu, publish, saved, select } from "./editing";
import { admin, scenario } from "./harness";

scenario("an editor makes a form, and an operator runs it", async ({ page, receiver, see, inspect }) => {
  await createFlow(page, "Refund", "Refund");
  await select(page, "Send the refund");
  await page.locator('#values [data-path="$.inputs.customer"]').waitFor();
  await field(page, "URL").fill(receiver.url);
  await fromMenu(page, "Inputs and operators");
  await page.locator("#flow-inputs h3:focus").waitFor();
  await page.locator("#input-1-max").fill("250");
  await button(page, "Add input").click();
  await page.locator("#input-4-name:focus").waitFor();
  await page.keyboard.type("bought");
  await page.locator("#input-4-type").selectOption("date");
  await saved(page);
  await inspect("declared-inputs");
  await publish(page, 1);

  await button(page, "Run now").click();
  await dialog(page).getByLabel("Amount").fill("twelve");
  await page.keyboard.press("Enter");
  await see("is not a number");
  await inspect("run-dialog");
  await page.keyboard.press("Escape");

  await button(page, "Add trigger").click();
  await page.locator("#t-inputs-customer-error").waitFor();
  await page.locator("#t-inputs-customer").pressSequentially("all of them");
  await page.locator("#t-inputs-customer-error").waitFor({ state: "detached" });
  await page.locator("#t-inputs-reason").selectOption("late");
  await page.locator("#t-inputs-bought").pressSequentially("01312030", { delay: 150 });
  await saved(page);
  assert.match(await (await page.request.get("/api/v1/flows/refund/export")).text(), /bought: "2030-01-31"/);
  await inspect("trigger-values");

  const invitation = { email: "support@example.com", role: "operator" };
  const { path } = await (await page.request.post("/api/v1/invitations", { data: invitation })).json();
  await page.goto(path);
  await page.getByLabel("Password").fill(admin.password);
  await button(page, "Create account").click();
  await page.waitForURL("/flows");
  await inspect("operator-list");
  await page.getByRole("link", { name: "Run Refund…" }).click();
  await field(page, "Customer").fill("c-42");
  await field(page, "Amount").fill("1990");
  await page.keyboard.press("Enter");
  await see("is required");
  await see("must be from 0.01 to 250");
  await inspect("run-form");
  await field(page, "Amount").fill("19.90");
  await field(page, "Reason").selectOption("damaged");
  await field(page, "Email the customer").uncheck();
  await button(page, "Run now").dblclick();
  await see("Succeeded");
  await inspect("run-inputs");
  const sent = receiver.requests.map(({ body }) => JSON.parse(body));
  assert.deepEqual(sent, [{ customer: "c-42", amount: 19.9, reason: "damaged", notify: false }]);

  await page.goto("/flows/refund/runs");
  await see("customer: c-42, amount: 19.90");
  await inspect("listed-inputs");

  await page.goto("/flows/refund");
  await button(page, "Run now").waitFor();
  assert.equal(await page.getByRole("button", { name: /Publish|Pause|Run draft/ }).count(), 0);
  await inspect("operator-flow");
});
