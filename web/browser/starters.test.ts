// Each starter is built from a blank flow with the forms alone, run, and compared with the one on offer.
import assert from "node:assert/strict";
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { addStep, button, chooseKind, createFlow, field, openTab, publish, runDraft, saved, select } from "./editing";
import { type Scene, scenario } from "./harness";

const choose = (page: Page, name: string) => page.getByRole("radio", { name }).first().check();
const unfold = (page: Page, title: string) => page.locator("details:not([open]) > summary", { hasText: title }).click();

async function fill(page: Page, values: Record<string, string>): Promise<void> {
  for (const [label, value] of Object.entries(values)) await field(page, label).fill(value);
  await saved(page);
}

async function begin({ page, receiver }: Scene, name: string): Promise<void> {
  const form = { name: "ops", kind: "webhook", url: `${receiver.url}/ops` };
  assert.ok((await page.request.post("/settings/channels", { form })).ok());
  await createFlow(page, name);
}

async function catchUp(page: Page): Promise<void> {
  await unfold(page, "If a run is missed");
  await choose(page, "Run the most recent");
}

async function retry(page: Page, delay: string): Promise<void> {
  await unfold(page, "Timeout and retries");
  await fill(page, { Attempts: "3", Delay: delay });
}

async function markIdempotent(page: Page): Promise<void> {
  await unfold(page, "If Belfry stops midway");
  await field(page, "Safe to run again (idempotent)").check();
}

const tellOps = (page: Page) => field(page, "Channel").selectOption("ops");

async function yamlOf(page: Page): Promise<string> {
  await openTab(page, "YAML");
  return (await field(page, "The draft as YAML").inputValue()).replace(/^description: .*\n/m, "");
}

/** Publishes what was built, then checks that the starter is the same flow once it is filled in. */
async function matchesStarter(page: Page, name: string, fillIn: Record<string, () => Promise<unknown>>): Promise<void> {
  await publish(page, 1);
  const built = await yamlOf(page);
  await createFlow(page, name, name);
  for (const [step, act] of Object.entries(fillIn)) {
    await select(page, step);
    await act();
  }
  assert.equal(await yamlOf(page), built);
}

scenario("the first starter fires with no other service", async ({ page, see }) => {
  await page.goto("/new-flow?starter=hello");
  await button(page, "Create flow").click();
  await publish(page, 1);
  await page.goto("/runs?source=schedule");
  await page.locator("#runs").getByRole("link", { name: "Succeeded" }).first().click({ timeout: 45_000 });
  await page
    .locator("#steps details")
    .last()
    .evaluate((step) => step.setAttribute("open", ""));
  await see(/"greeting": "(Good morning|Hello), it is \d/);
});

scenario("nightly backup", async (scene) => {
  const { page, belfry, receiver, inspect } = scene;
  const [source, target] = [join(belfry.data, "source"), join(belfry.data, "archives")];
  await begin(scene, "Nightly backup");
  await fill(page, { "Time of day": "02:30" });
  await catchUp(page);
  await addStep(page, "after Schedule", "Command", "Archive");
  const folders = { "Variable 2 value": source, "Variable 3 value": target };
  await fill(page, {
    Command: [
      `mkdir -p "\${TARGET:?set TARGET to the folder for archives}"`,
      `tar -czf "$TARGET/backup-$DAY.tar.gz" -C "\${SOURCE:?set SOURCE to the folder to back up}" .\n`,
    ].join("\n"),
    "Variable 1 name": "DAY",
    "Variable 1 value": "{{ $.fire.scheduledAt[0:10] }}",
    "Variable 2 name": "SOURCE",
    "Variable 3 name": "TARGET",
    ...folders,
  });
  await unfold(page, "Timeout and retries");
  await fill(page, { Timeout: "2h" });
  await markIdempotent(page);
  await button(page, "Handle it").click();
  await chooseKind(page, "Notify", "Raise the alarm");
  await tellOps(page);
  await fill(page, { Subject: "The backup failed", Message: "{{ $.steps.archive.error }}" });
  await button(page, "Next step").click();
  await button(page, "End as a failure").click();

  await runDraft(page, "Failed");
  assert.match(receiver.requests[0].body, /The backup failed/);
  await inspect("notify-step");
  mkdirSync(source);
  writeFileSync(join(source, "notes.txt"), "keep me");
  await runDraft(page);
  assert.match(readdirSync(target).join(), /^backup-\d{4}-\d\d-\d\d\.tar\.gz$/);
  await matchesStarter(page, "Nightly backup", {
    Archive: () => fill(page, folders),
    "Raise the alarm": () => tellOps(page),
  });
});

scenario("last-business-day payroll", async (scene) => {
  const { page, receiver } = scene;
  await begin(scene, "Payroll");
  await choose(page, "Months");
  await field(page, "Choose days by").selectOption("nth");
  await field(page, "Which day").selectOption("business");
  await field(page, "Which one").selectOption("-1");
  await fill(page, { "Time of day": "10:00" });
  await catchUp(page);
  await fill(page, { "Catch up on the last": "3d" });
  await addStep(page, "after Schedule", "HTTP request", "Start the pay run");
  await field(page, "Method").selectOption("POST");
  await choose(page, "JSON");
  await fill(page, { URL: `${receiver.url}/pay`, "JSON body": '{"period": "{{ $.fire.scheduledAt[0:7] }}"}' });
  await addStep(page, "after Start the pay run", "Notify", "Tell finance");
  await tellOps(page);
  await fill(page, {
    Subject: "Payroll for {{ $.planned.Month }} {{ $.planned.Year }}",
    Message: "The pay run has started.",
  });

  await button(page, "Run as if at a chosen time").click();
  await field(page, "Time").fill("2030-03-29T10:00");
  await button(page, "Run").click();
  await receiver.received(2);
  assert.equal(receiver.requests[0].body, '{"period":"2030-03"}');
  assert.match(receiver.requests[1].body, /Payroll for March 2030/);
  await matchesStarter(page, "Payroll", {
    "Start the pay run": () => fill(page, { URL: `${receiver.url}/pay` }),
    "Tell finance": () => tellOps(page),
  });
});

scenario("office-hours sync with a cursor", async (scene) => {
  const { page, receiver } = scene;
  receiver.reply = [{ id: 1 }, { id: 2 }];
  await begin(scene, "Office-hours sync");
  await choose(page, "Minutes");
  await fill(page, { "Every how many minutes": "15" });
  await unfold(page, "Hours and limits");
  for (const name of ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday"]) {
    await page.getByRole("checkbox", { name }).check();
  }
  await fill(page, { "Window opens at": "09:00", "Window closes at": "18:00" });
  await addStep(page, "after Schedule", "HTTP request", "Fetch changes");
  await fill(page, {
    URL: `${receiver.url}/changes`,
    "Parameter 1 name": "since",
    "Parameter 1 value": '{{ $.fire.lastSuccessAt ?? "1970-01-01T00:00:00Z" }}',
    "Parameter 2 name": "until",
    "Parameter 2 value": "{{ $.fire.scheduledAt }}",
  });
  await retry(page, "2s");
  await markIdempotent(page);
  await addStep(page, "after Fetch changes", "Condition", "Anything new?");
  await fill(page, { If: "len($.steps.fetch_changes.body) > 0" });
  await page.getByRole("group", { name: "Otherwise" }).getByText("Next step").click();
  await button(page, "End as a success").click();
  await addStep(page, "after Anything new? (yes)", "HTTP request", "Send each");
  await field(page, "Method").selectOption("POST");
  await choose(page, "JSON");
  await unfold(page, "Repeat for each item");
  await fill(page, { URL: `${receiver.url}/items`, List: "$.steps.fetch_changes.body", "JSON body": '"{{ $.item }}"' });
  await retry(page, "2s");

  await runDraft(page);
  assert.match(receiver.requests[0].url ?? "", /^\/changes\?since=1970-01-01T00%3A00%3A00Z&until=\d{4}-/);
  assert.deepEqual(
    receiver.requests.slice(1).map(({ body }) => body),
    ['{"id":1}', '{"id":2}'],
  );
  await matchesStarter(page, "Office-hours sync", {
    "Fetch changes": () => fill(page, { URL: `${receiver.url}/changes` }),
    "Send each": () => fill(page, { URL: `${receiver.url}/items` }),
  });
});

scenario("fortnightly report", async (scene) => {
  const { page, receiver } = scene;
  receiver.reply = { orders: 42 };
  await begin(scene, "Fortnightly report");
  await choose(page, "Weeks");
  await fill(page, { "Every how many weeks": "2", "Time of day": "08:00" });
  await catchUp(page);
  await addStep(page, "after Schedule", "HTTP request", "Fetch figures");
  await fill(page, {
    URL: `${receiver.url}/figures`,
    "Parameter 1 name": "from",
    "Parameter 1 value": '{{ date($.fire.scheduledAt) - duration("14d") }}',
    "Parameter 2 name": "to",
    "Parameter 2 value": "{{ $.fire.scheduledAt }}",
  });
  await retry(page, "10s");
  await markIdempotent(page);
  await addStep(page, "after Fetch figures", "Notify", "Send the report");
  await tellOps(page);
  await fill(page, {
    Subject: 'Report of {{ $.planned["Day of month"] }} {{ $.planned.Month }}',
    Message: "{{ $.steps.fetch_figures.body }}",
  });

  await runDraft(page);
  const { from, to } = Object.fromEntries(new URL(receiver.requests[0].url ?? "", receiver.url).searchParams);
  const onTheClock = (time: string) => Date.parse(`${time.slice(0, 19)}Z`);
  assert.equal(onTheClock(to) - onTheClock(from), 14 * 24 * 3600 * 1000);
  assert.match(receiver.requests[1].body, /orders.*42/);
  await matchesStarter(page, "Fortnightly report", {
    "Fetch figures": () => fill(page, { URL: `${receiver.url}/figures` }),
    "Send the report": () => tellOps(page),
  });
});
