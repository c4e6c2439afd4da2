import assert from "node:assert/strict";
import { scenario } from "./harness";

scenario("a schedule becomes a monitor, and shows what its job reports", async ({ page, belfry, see, inspect }) => {
  await page.goto("/new-flow");
  await page.getByRole("textbox", { name: "Name" }).fill("Nightly dump");
  await page.getByRole("button", { name: "Create flow" }).click();
  await page.waitForURL("**/flows/nightly-dump*");
  await page.goto("/flows/nightly-dump?node=trigger:schedule");
  await page.getByText("Who runs the job").first().click();
  await page.getByRole("radio", { name: /Something else/ }).check();
  await see("It takes pings once it is published");
  await page.getByText("Report its start and log too").click();
  await inspect("monitor-panel");
  const address = await page.locator("#t-address").innerText();
  await belfry.api("POST", "/flows/nightly-dump/publish", {});

  await fetch(`${address}/start`);
  await page.goto("/runs/1");
  await see("Running");
  const answer = await fetch(`${address}/2`, { method: "POST", body: "pg_dump: no space left" });
  assert.equal(await answer.text(), "OK");
  await see("pg_dump: no space left");
  await see("Exit code 2");
  await inspect("monitor-run");
});

scenario("a crontab comes back with its pings", async ({ page, see, inspect }) => {
  await page.goto("/import");
  await page.getByLabel("Paste a crontab").fill("# Nightly backup\n30 2 * * * /usr/local/bin/backup\n");
  await page.getByRole("button", { name: "Preview" }).click();
  await page.getByLabel("Leave the jobs in their cron").check();
  await page.getByRole("button", { name: "Publish 1 monitor" }).click();
  await see("Now install this crontab");
  assert.match(await page.locator("#import-crontab").innerText(), /^# Nightly backup\n30 2 \* \* \* .*\/ping\//);
  await inspect("monitor-import");
  await page.goto("/flows");
  await see("Monitor: At 02:30");
});
