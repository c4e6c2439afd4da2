import assert from "node:assert/strict";
import { scenario } from "./harness";

const crontab = `MAILTO=ops@example.com
API_TOKEN=not-a-real-token
# Nightly backup
30 2 * * 1-5 deploy backup --all
# Refresh the cache
*/90 * * * * deploy refresh cache
@reboot deploy warm up
`;

scenario("a crontab is questioned, previewed and stored as drafts", async ({ page, see, inspect }) => {
  await page.goto("/import");
  await inspect("import-empty");
  await page.getByLabel("Paste a crontab").fill(crontab);
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await see("Is the word after each job's times a user name?");
  await inspect("import-question");
  await page.getByRole("radio", { name: "No: a user's crontab" }).focus();
  await page.keyboard.press("ArrowRight");
  await see("ran as the user deploy");
  await see("(Europe/London)");
  await page.getByLabel("Time zone that it ran in").fill("asia/tokyo");
  await page.keyboard.press("Tab");
  await see("(Asia/Tokyo)");
  await see("becomes the secret");
  await page.getByText("1 step").first().click();
  await inspect("import-preview");
  await page.getByRole("button", { name: "Create 2 drafts" }).press("Enter");
  await see("Created 2 drafts");
  await see("Refresh the cache");
});

scenario("an uploaded workflow opens in the editor", async ({ page, see }) => {
  await page.goto("/import");
  await page.getByLabel("Upload a file").setInputFiles("../../internal/importer/testdata/orders.n8n.json");
  await see("n8n export");
  await see("(Europe/Berlin)");
  assert.match(await page.getByLabel("Paste a crontab").inputValue(), /Order check/);
  await page.getByRole("button", { name: "Create 1 draft" }).click();
  await page.waitForURL("/flows/order-check");
  await see("Get orders");
});
