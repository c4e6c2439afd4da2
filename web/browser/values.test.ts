import assert from "node:assert/strict";
import { createFromYAML, field, saved, select } from "./editing";
import { scenario } from "./harness";

const flow = `
triggers: [{id: schedule, name: Schedule, rules: [{kind: days}]}]
steps:
  - {id: a, name: A, http: {method: POST, url: "http://127.0.0.1:1/"}}
`;

scenario("a path that begins with what is typed is suggested first", async ({ page }) => {
  assert.ok((await page.request.post("/settings/secrets", { form: { name: "SHOP", value: "hunter2-hunter2" } })).ok());
  await createFromYAML(page, "Suggestions", flow);
  await select(page, "A");
  await page.locator('#values [data-path="$.secrets.SHOP"]').waitFor();
  await field(page, "Parameter 1 value").pressSequentially("$.sec");
  await page.getByRole("option", { name: "$.planned.Second" }).waitFor();
  await page.keyboard.press("Enter");
  assert.equal(await field(page, "Parameter 1 value").inputValue(), "{{ $.secrets.SHOP }}");
});

scenario("a delay alone shows the attempts that it brings", async ({ page, see, inspect }) => {
  await createFromYAML(page, "Attempts", flow);
  await select(page, "A");
  await page.getByText("30s · no retries").click();
  await field(page, "Delay").fill("5s");
  await saved(page);
  await see("30s · 3 attempts");
  assert.equal(await field(page, "Attempts").getAttribute("placeholder"), "3");
  await inspect("delay-alone");
  await field(page, "Attempts").fill("0");
  await page.getByText("from 1 to 100").first().waitFor();
});
