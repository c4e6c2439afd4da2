import assert from "node:assert/strict";
import { scenario } from "./harness";

scenario("the timeline shows what ran and what will", async ({ page, belfry, see, inspect }) => {
  const flows = {
    "Cache warm-up": { kind: "minutes", every: 5 },
    "Order sync": { kind: "hours" },
    "Search reindex": { kind: "hours", every: 6 },
    "Invoice export": { kind: "days", time: "18:00" },
  };
  for (const [name, rule] of Object.entries(flows)) {
    const path = `/flows/${name.toLowerCase().replace(" ", "-")}`;
    const next = name === "Invoice export" ? ["RESOLVE_ERROR"] : undefined;
    await belfry.api("PUT", path, {
      name,
      triggers: [{ id: "t", rules: [rule] }],
      steps: [{ id: "a", set: { x: 1 }, next }],
    });
    await belfry.api("POST", `${path}/publish`);
    await belfry.api("POST", `${path}/run`);
  }
  await page.goto("/timeline");
  await page.getByRole("radio", { name: "Week" }).check();
  await page.waitForURL(/span=week/);
  await see("4 runs start together");
  await inspect("timeline");

  await page.getByLabel("Search flows").fill("invoice");
  await page.waitForURL(/q=invoice/);
  await page.getByRole("link", { name: "Later" }).click();
  await page.getByRole("link", { name: /Runs of Invoice export: 7 planned/ }).waitFor();
  assert.equal(await page.getByRole("link", { name: /^Runs of/ }).count(), 1);

  await page.getByRole("link", { name: "Now", exact: true }).click();
  await page.getByRole("link", { name: "Invoice export", exact: true }).first().focus();
  await page.keyboard.press("Tab");
  assert.match(await page.locator(":focus").innerText(), /1 failed/);
  await page.locator("#flow-invoice-export rect.mark-failed").click();
  await page.waitForURL(/\/runs\?.*status=failed/);
  await page.getByRole("row", { name: /Failed.*Invoice export/ }).waitFor();
});
