import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { scenario } from "./harness";
import type { Belfry } from "./server";

async function publish(belfry: Belfry, slug: string, flow: object): Promise<void> {
  await belfry.api("PUT", `/flows/${slug}`, flow);
  await belfry.api("POST", `/flows/${slug}/publish`);
}

const runNow = (belfry: Belfry, slug: string) => belfry.api<{ id: number }>("POST", `/flows/${slug}/run`);
const every = (rule: object, timezone = "Europe/London") => [{ id: "main", timezone, rules: [rule] }];
const note = [{ id: "note", set: { done: true } }];

scenario("the runs list is live, but holds still while it is read", async ({ page, belfry, see, inspect }) => {
  await page.goto("/runs");
  await inspect("runs-empty");
  await publish(belfry, "warm-up", {
    name: "Cache warm-up",
    triggers: every({ kind: "seconds", every: 1 }, "Asia/Tokyo"),
    steps: [{ id: "warm", wait: { for: "2s" } }],
  });
  await publish(belfry, "export", { name: "Invoice export", steps: [{ ...note[0], next: ["RESOLVE_ERROR"] }] });
  await runNow(belfry, "export");
  await see("was still going");

  const rows = page.locator("#runs tr[id]");
  const shown = () => rows.evaluateAll((all) => all.map((row) => `${row.id} ${row.getBoundingClientRect().top}`));
  await rows.first().hover();
  await page.waitForResponse(/shown=/);
  const before = await shown();
  await see(/\d+ new runs?/);
  await page.waitForResponse(/shown=/);
  assert.deepEqual(await shown(), before);
  await page.getByRole("button", { name: /new run/ }).click();
  await rows.nth(before.length).waitFor();

  await page.getByLabel("Live updates").uncheck();
  await inspect("runs");
  for (const width of [1024, 1280, 1440]) {
    await page.setViewportSize({ width, height: 860 });
    const reasons = await page.locator("#runs .list-wide span[title]:not(:empty)").all();
    assert.ok(reasons.length > 1);
    for (const reason of reasons) {
      const box = await reason.boundingBox();
      assert.ok(box && box.width > 100 && box.x + box.width < width, `a reason has no room at ${width} px`);
    }
  }
  await page.getByLabel("Live updates").check();
  await page.getByLabel("Zone of the times").selectOption("trigger");
  await see("Asia/Tokyo");
  await inspect("runs-in-trigger-zones");
  await page.getByLabel("Status", { exact: true }).selectOption("failed");
  await page.getByLabel("Flow", { exact: true }).fill("invoice");
  await page.waitForURL(/flow=invoice.*status=failed/);
  await page.waitForResponse(
    (response) =>
      response.request().headers()["hx-source"] === "div#results" && response.url().includes("flow=invoice"),
  );
  assert.equal(await rows.count(), 1);
  assert.match((await page.getByRole("link", { name: "CSV" }).getAttribute("href")) ?? "", /status=failed/);

  await page.getByLabel("Custom").check();
  await page.getByLabel("From").fill("31 Smarch");
  await page.getByRole("alert").waitFor();
  await inspect("runs-wrong-filter");

  await page.goto("/flows/warm-up/runs?range=1h");
  await page.getByLabel("Live updates").uncheck();
  await inspect("flow-runs");
  // The newest row may have gained a time since it was shown.
  await page
    .getByText(/^Run (it|them)/)
    .last()
    .click();
  await page.waitForURL(/\/runs\/\d+|\/backfill/);
});

scenario(
  "a run's page streams its log, and resumes from a failure",
  async ({ page, belfry, receiver, see, inspect }) => {
    receiver.status = 503;
    await publish(belfry, "invoices", {
      name: "Invoice export",
      triggers: every({ kind: "days", time: "17:45" }, "America/New_York"),
      steps: [
        {
          id: "dump",
          command: {
            run: `for i in $(seq 60); do echo line $i; done; until [ -e go ]; do sleep 0.1; done`,
            dir: belfry.data,
          },
          next: ["upload"],
        },
        {
          id: "upload",
          name: "Upload",
          http: { method: "POST", url: receiver.url, json: { rows: 60 } },
          retry: { attempts: 2, delay: "1s" },
          next: ["note"],
        },
        ...note,
      ],
    });
    await page.goto(`/runs/${(await runNow(belfry, "invoices")).id}`);
    await see("line 60");
    await page.waitForFunction(() => (document.querySelector("[data-follow]")?.scrollTop ?? 0) > 0);
    await inspect("run-running");
    writeFileSync(join(belfry.data, "go"), "");
    const resume = page.getByRole("button", { name: "Resume from the stopped step" });
    await resume.waitFor();
    await see("Idempotency-Key");
    await inspect("run-failed");
    receiver.status = 200;
    await resume.press("Enter");
    await page.getByRole("status").getByText("Succeeded").waitFor();
    assert.equal(receiver.requests.length, 3);
  },
);

scenario("a step that fails while it is watched shows why", async ({ page, belfry, see }) => {
  const run = "echo begun; until [ -e go ]; do sleep 0.1; done; echo out of paper; exit 1";
  await publish(belfry, "print", { name: "Print", steps: [{ id: "print", command: { run, dir: belfry.data } }] });
  await page.goto(`/runs/${(await runNow(belfry, "print")).id}`);
  await see(/^begun\s*$/);
  writeFileSync(join(belfry.data, "go"), "");
  await page.getByRole("button", { name: "Resume from the stopped step" }).waitFor();
  assert.equal(await page.locator("#steps details[open]").count(), 1);
});

scenario("flows are searched, paused in bulk and backfilled", async ({ page, belfry, see, inspect }) => {
  await page.goto("/flows");
  await inspect("flows-empty");
  const payroll = every({ kind: "months", nth: -1, day: "business", time: "09:00" }, "America/New_York");
  await publish(belfry, "payroll", { name: "Payroll", tags: ["finance", "eu"], triggers: payroll, steps: note });
  await publish(belfry, "probe", { name: "Status probe", triggers: every({ kind: "seconds", every: 1 }), steps: note });
  await publish(belfry, "sync", {
    name: "Order sync",
    triggers: every({ kind: "hours" }),
    steps: [{ id: "w", wait: { for: "1s" } }],
  });
  await publish(belfry, "upload", { name: "Upload", steps: [{ ...note[0], next: ["RESOLVE_ERROR"] }] });
  await belfry.api("PUT", "/flows/report", { name: "Fortnightly report" });
  await runNow(belfry, "upload");
  await page.reload();
  await page.locator("#flows").getByText("In trouble").waitFor();

  await page.getByLabel("Select Payroll").press("Space");
  await page.getByLabel("Select Status probe").check();
  await page.waitForResponse(/shown=/);
  await see("2 selected");
  await inspect("flows");
  await page.getByRole("button", { name: "Pause…" }).click();
  await page.getByLabel("Note (optional)").fill("For the audit");
  await page.getByLabel("Until (optional)").fill("2020-01-01T09:00");
  await page.getByRole("button", { name: "Pause", exact: true }).click();
  await see("must be in the future");
  await inspect("flows-pause");
  await page.getByLabel("Until (optional)").fill("2099-01-01T09:00");
  await page.getByRole("button", { name: "Pause", exact: true }).click();
  await see("Paused 2 flows");
  await see(/until .*2099.* For the audit/);
  await page.getByLabel("Search flows").fill("order");
  await page.waitForURL(/q=order/);
  await page.locator("#flows tbody tr").nth(1).waitFor({ state: "detached" });

  await page.goto("/flows/sync/runs");
  await page.getByRole("link", { name: "Backfill" }).click();
  await page.getByLabel("From", { exact: true }).fill("2026-06-01");
  await page.getByLabel("To", { exact: true }).fill("2026-06-05");
  await page.getByLabel("Also run 120 times from before it was first published").check();
  await see("Start 120 runs");
  await inspect("backfill");
  await page.getByRole("button", { name: "Start 120 runs" }).click();
  await see(/^[1-9]\d* of 120 runs ended/);
  await inspect("backfill-progress");
  await page.getByRole("button", { name: "Cancel backfill" }).click();
  await page.getByRole("button", { name: "Cancel the backfill" }).click();
  await see("120 of 120 runs ended");
});
