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

scenario("the timeline shows successes among failures", async ({ page, belfry, receiver }) => {
  await belfry.api("PUT", "/flows/sync", { name: "Sync", steps: [{ id: "call", http: { url: receiver.url } }] });
  await belfry.api("POST", "/flows/sync/publish");
  for (const [answer, status] of [
    [404, "Failed"],
    [200, "Succeeded"],
    [404, "Failed"],
  ] as const) {
    receiver.status = answer;
    const { id } = await belfry.api<{ id: number }>("POST", "/flows/sync/run");
    await page.goto(`/runs/${id}`);
    await page.getByRole("status").getByText(status).waitFor();
  }
  await page.goto("/timeline");
  // A click is refused where another mark covers the point.
  await page.locator("#flow-sync rect.mark-failed").click({ position: { x: 2, y: 2 }, trial: true });
  await page.locator("#flow-sync rect.mark-succeeded").click();
  await page.waitForURL(/status=succeeded/);
});
