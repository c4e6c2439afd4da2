import assert from "node:assert/strict";
import { button, dialog, field, runDraft, saved } from "./editing";
import { scenario } from "./harness";

scenario("a connection is tested, saved and edited", async ({ page, receiver, see, inspect }) => {
  await page.goto("/settings/connections");
  await button(page, "New connection").click();
  await field(page, "Name").fill("shop");
  await field(page, "Base URL").fill(`${receiver.url}/v1`);
  await field(page, "Sign-in").selectOption("Bearer token");
  await field(page, "Token").fill("open-sesame");
  receiver.status = 401;
  await button(page, "Test").click();
  await see("does not take the credentials");
  await dialog(page).getByText("More", { exact: true }).click();
  await inspect("connection-form");
  await button(page, "Save connection").click();
  await see("No published flow uses it");

  await button(page, "Edit shop").click();
  await field(page, "Base URL").fill(`${receiver.url}/v2`);
  await button(page, "Save connection").click();
  await see(`${receiver.url}/v2`);
  receiver.status = 200;
  await button(page, "Test shop").click();
  await see("answered 200 OK");
  await inspect("connections");
  assert.equal(receiver.requests.at(-1)?.headers.authorization, "Bearer open-sesame");
  assert.ok(!(await page.content()).includes("sesame"));
});

scenario(
  "a pasted curl command fills the form, without its token",
  async ({ page, belfry, receiver, see, inspect }) => {
    const command = `curl '${receiver.url}/orders' \\\n  -H 'Authorization: Bearer open-sesame' \\\n  --json '{"a": 1}'`;
    receiver.reply = { data: [1, 2] };
    await belfry.api("PUT", "/flows/sync", { name: "Sync", steps: [{ id: "get", http: { url: "" } }] });
    await page.goto("/flows/sync?node=step:get");
    await button(page, "Paste a curl command").click();
    await field(page, "Command").fill(command);
    await button(page, "Fill in the request").click();
    await see("Where should they go?");
    await inspect("curl-token");
    await field(page, "Its name").fill("shop");
    await button(page, "Fill in the request").click();
    await see("Added the connection shop");
    assert.equal(await field(page, "URL").inputValue(), "/orders");

    await page.getByText("Fetch every page").click();
    await field(page, "Items on a page").fill("$.page.body.data");
    await saved(page);
    await inspect("request-form");
    await runDraft(page);
    assert.equal(receiver.requests[0]?.headers.authorization, "Bearer open-sesame");
    assert.equal(receiver.requests[0]?.body, '{"a":1}');

    await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
    await page.evaluate((text) => navigator.clipboard.writeText(text), command);
    await field(page, "URL").press("ControlOrMeta+V");
    await see("Use the connection shop");
    assert.ok(!JSON.stringify(await belfry.api("GET", "/flows/sync")).includes("sesame"));
    await page.goto("/runs/1");
    await see("2 items on 1 page");
    await inspect("paged-run");
  },
);
