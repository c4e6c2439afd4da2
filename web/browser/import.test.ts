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
  await see("This machine is in");
  await page.getByLabel("Time zone that it ran in").fill("asia/tokyo");
  await page.keyboard.press("Tab");
  await see("(Asia/Tokyo)");
  await see("Becomes the secret API_TOKEN");
  await page.getByLabel("API_TOKEN in Nightly backup").uncheck();
  await see("Stays in plain text");
  await page.getByLabel("API_TOKEN in Nightly backup").check();
  await see("Becomes the secret API_TOKEN");
  await page.getByText("1 step").first().click();
  await inspect("import-preview");
  await page.getByRole("button", { name: "Create 2 drafts" }).dblclick();
  await page.waitForURL(/\/import\/\w+/);
  await see("Refresh the cache");
  await inspect("import-result");
});

scenario("drafts selected in the list are reviewed before they go live", async ({ page, see, inspect }) => {
  await page.goto("/import");
  await page
    .getByLabel("Paste a crontab")
    .fill("CRON_TZ=Pacific/Chatham\n# Tidy\n0 3 * * * /bin/true\n# Prune\n0 4 1 * * /bin/true --all\n");
  await page.getByRole("button", { name: "Preview" }).click();
  await see("Answer the question above");
  await inspect("import-cron-tz");
  await page.getByText("Yes: cronie").click();
  await page.getByRole("button", { name: "Create 2 drafts" }).click();
  await page.getByRole("link", { name: "Back to Flows" }).click();
  await page.getByLabel("Select all on this page").check();
  await page.getByRole("button", { name: "Publish…" }).click();
  await see("Review and publish");
  await page.getByLabel("Publish Prune").uncheck();
  await see("1 selected");
  await inspect("publish-several");
  await page.getByRole("button", { name: "Publish the ticked flows" }).click();
  await see("Published 1 flow");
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

scenario("a systemd timer is previewed and opens in the editor", async ({ page, see, inspect }) => {
  await page.goto("/import");
  await page.getByLabel("Upload a file").setInputFiles("../../internal/importer/testdata/backup.units");
  await see("That of the timer's host");
  await see("Becomes the secret PGPASSWORD");
  await see("ProtectSystem");
  await inspect("import-timer");
  await page.getByRole("button", { name: "Create 1 draft" }).click();
  await page.waitForURL("/flows/database-backup");
});
