import assert from "node:assert/strict";
import { scenario } from "./harness";

scenario("an admin adds a secret and a channel, and is told of a failure", async (scene) => {
  const { page, belfry, receiver, see, inspect } = scene;
  await page.goto("/settings/secrets");
  await page.getByRole("button", { name: "Add a secret" }).click();
  await page.getByLabel("Name").fill("API token");
  await page.getByLabel("Value").fill("hunter2\n");
  await page.getByRole("button", { name: "Save secret" }).click();
  await see(/use up to 64 letters/);
  await page.getByLabel("Name").fill("API_TOKEN");
  await page.keyboard.press("Enter");
  await see("{{ $.secrets.API_TOKEN }}");
  await inspect("secrets");

  await page.getByRole("link", { name: "Channels" }).click();
  await page.getByRole("button", { name: "Add a channel" }).click();
  await page.getByLabel("Name", { exact: true }).fill("ops");
  await page.keyboard.press("Enter");
  await see(/mail server's name/);
  await inspect("channel-mail");
  await page.getByLabel("Kind").selectOption("Webhook");
  await page.getByLabel("URL").fill(`${receiver.url}/hook`);
  await page.getByRole("button", { name: "Test" }).click();
  await see("ops took the test message");
  await page.getByRole("button", { name: "Save channel" }).click();
  await see("Default for alerts");

  receiver.status = 503;
  const http = { url: `${receiver.url}/api?key={{ $.secrets.API_TOKEN }}` };
  await belfry.api("PUT", "/flows/sync", { name: "Order <sync>", steps: [{ id: "get", http }] });
  await belfry.api("POST", "/flows/sync/publish");
  await belfry.api("POST", "/flows/sync/run");
  await receiver.received(3);
  assert.equal(receiver.requests[1]?.url, "/api?key=hunter2");
  assert.match(receiver.requests[2]?.body ?? "", /Order <sync> failed/);
  await page.getByRole("button", { name: "Test ops" }).click();
  await see(/The test failed: .* 503/);
  await page.reload();
  await see("1 alert waiting");
  await inspect("channels");

  receiver.status = 200;
  await page.getByRole("link", { name: "Alerts" }).click();
  await see("Order <sync> failed");
  await page.getByLabel("Heartbeat URL").fill(`${receiver.url}/ping`);
  await page.keyboard.press("Enter");
  await see("every minute while it is working");
  await page.getByRole("checkbox", { name: "A run is still going" }).check();
  await page.getByRole("button", { name: "Save alerts" }).click();
  await see(/give a length of time/);
  await inspect("alerts");
  await page.getByRole("link", { name: "Steps" }).click();
  await see("Outgoing requests");
  await inspect("steps");
});

scenario("a channel's token does not follow it to another server", async (scene) => {
  const { page, belfry, receiver, see, inspect } = scene;
  await belfry.api("PUT", "/channels/ops", { kind: "webhook", url: `${receiver.url}/hook`, token: "hunter2" });
  await page.goto("/settings/channels");
  await page.getByRole("button", { name: "Edit ops" }).click();
  await page.getByLabel("URL").fill(`${belfry.url}/elsewhere`);
  await page.getByRole("button", { name: "Save channel" }).click();
  await see(/sent nowhere else/);
  await inspect("channel-moved");
  await page.getByLabel("Remove the stored token").check();
  await page.getByRole("button", { name: "Save channel" }).click();
  await see("Saved ops");
});
