import assert from "node:assert/strict";
import { scenario } from "./harness";
import { openTrigger } from "./trigger-panel";

scenario("a feed is made from a flow's menu, and revoked in Settings", async (scene) => {
  const { page, see } = scene;
  await openTrigger(scene, { rules: [{ kind: "days", time: "09:00" }] }, true);
  await page.getByRole("button", { name: "More for this flow" }).click();
  await page.getByRole("button", { name: "Add to your calendar…" }).click();
  await page.getByRole("button", { name: "Create feed" }).waitFor();
  await scene.inspect("feed-dialog");
  await page.getByRole("button", { name: "Create feed" }).click();
  const address = (await page.locator("#shown-secret").innerText()).trim();
  await scene.inspect("feed-made");
  assert.match(await (await fetch(address)).text(), /SUMMARY:Order sync\r\n/);

  await page.goto("/timeline");
  await scene.inspect("feed-timeline");
  await page.goto("/settings/feeds");
  await page.getByRole("button", { name: "New feed" }).click();
  await page.getByRole("radio", { name: "A tag" }).check();
  await page.getByRole("textbox", { name: "Tag" }).fill("finance");
  await page.getByRole("button", { name: "Create feed" }).click();
  await see("no flow has the tag");
  await page.getByRole("radio", { name: "Everything" }).check();
  await page.getByRole("button", { name: "Create feed" }).click();
  await page.getByRole("button", { name: "Done" }).click();
  await see("all flows");
  await scene.inspect("feeds");
  await page.getByRole("button", { name: "Revoke the feed of the flow sync" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Revoke" }).click();
  await see("Feed revoked");
  assert.equal((await fetch(address)).status, 404);
});
