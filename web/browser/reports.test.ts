import assert from "node:assert/strict";
import { button, createFlow, dialog, field, runDraft, saved, select } from "./editing";
import { scenario } from "./harness";

scenario("a query is tried in its form and sent as a report", async ({ page, belfry, receiver, see, inspect }) => {
  await belfry.api("PUT", "/channels/finance", { kind: "webhook", url: receiver.url });
  await page.goto("/settings/connections");
  await button(page, "New connection").click();
  await field(page, "Name").fill("shop");
  await field(page, "Kind").selectOption("postgres");
  await field(page, "URL").fill(process.env.DATABASE as string);
  await button(page, "Test").click();
  await see("Signed in to PostgreSQL");
  await inspect("database-form");
  await button(page, "Save connection").click();
  await see("No published flow uses it");

  await createFlow(page, "Report", "Weekly query by mail");
  await select(page, "Query");
  await field(page, "Database").selectOption("shop");
  await field(page, "Query").fill("select n, $1 as who, n * -1.50 as due, null as note from generate_series(1, 30) n");
  await field(page, "Parameter 1").pressSequentially("{{ toB");
  await page.getByRole("option", { name: "toBase64" }).waitFor();
  await page.keyboard.press("Enter");
  await page.keyboard.type('"hi"');
  assert.equal(await field(page, "Parameter 1").inputValue(), '{{ toBase64("hi") }}');
  await saved(page);
  await inspect("query-form");
  await button(page, "Show the first rows").click();
  await dialog(page).getByRole("cell", { name: "-1.50", exact: true }).waitFor();
  await inspect("first-rows");
  await page.keyboard.press("Escape");

  await select(page, "Mail finance");
  await field(page, "Channel").selectOption("finance");
  await page.getByText("A table · 1 file").click();
  await page.locator("#functions summary").click();
  await saved(page);
  await inspect("report-form");
  await runDraft(page);
  assert.match(JSON.parse(receiver.requests[0].body).attachments[0].content, /^n,who,due,note\n1,aGk=,-1\.50,\n/);

  await page.goto("/settings/channels");
  await button(page, "New channel").click();
  await dialog(page).getByText("Sign in with OAuth2").click();
  await field(page, "Client ID").fill("app");
  await button(page, "Save channel").click();
  await see(/give the application's client secret/i);
  await inspect("mail-channel");
});
