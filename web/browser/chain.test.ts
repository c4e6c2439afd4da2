import assert from "node:assert/strict";
import { button, dialog, field, saved } from "./editing";
import { scenario } from "./harness";
import type { Belfry } from "./server";

const quick = [{ id: "note", set: { done: true } }];

async function publish(belfry: Belfry, slug: string, document: object): Promise<void> {
  await belfry.api("PUT", `/flows/${slug}`, { steps: quick, ...document });
  await belfry.api("POST", `/flows/${slug}/publish`);
}

const run = async (belfry: Belfry, slug: string) => (await belfry.api<{ id: number }>("POST", `/flows/${slug}/run`)).id;
const draftOf = async (belfry: Belfry, slug: string) =>
  (await belfry.api<{ draft: { triggers: { overlap?: string }[]; lock: unknown } }>("GET", `/flows/${slug}`)).draft;

scenario("a flow is made to follow two others, and shows what it waits for", async (scene) => {
  const { page, belfry, see } = scene;
  await publish(belfry, "orders", { name: "Export orders" });
  await publish(belfry, "stock", { name: "Export stock" });
  await publish(belfry, "other", { name: "Other" });
  await belfry.api("PUT", "/flows/load", { name: "Load", steps: quick });
  await page.goto("/flows/load");
  await button(page, "Add trigger: After other flows").click();
  await see("choose a flow to follow");
  for (const name of ["Export orders", "Other", "Export stock"]) {
    await button(page, "Add a flow").click();
    await page.getByRole("option", { name }).click();
    await saved(page);
  }
  await button(page, "Stop following other").click();
  await page.getByRole("radio", { name: "Once a day", checked: true }).waitFor();
  await field(page, "Wait for the rest for").fill("6h");
  await saved(page);
  await scene.inspect("after-panel");
  assert.deepEqual((await draftOf(belfry, "load")).triggers.at(-1), {
    id: "after",
    name: "After other flows",
    timezone: "Europe/London",
    after: { flows: ["orders", "stock"], within: "6h" },
  });
  await button(page, "Publish…").click();
  await dialog(page).getByRole("button", { name: "Publish" }).click();
  await see("Runs after");

  const first = await run(belfry, "orders");
  await see(/Waiting for stock to succeed for/);
  await scene.inspect("after-waiting");
  await page.getByText("If the last run is still going").first().click();
  await page.getByRole("radio", { name: /^Skip/ }).check();
  await saved(page);
  assert.equal((await draftOf(belfry, "load")).triggers.at(-1)?.overlap, "skip");
  await page.goto("/timeline");
  await see("Followed by");
  await scene.inspect("after-timeline");

  await run(belfry, "stock");
  while (!(await belfry.api<{ led_to?: object[] }>("GET", `/runs/${first}`)).led_to);
  await page.goto(`/runs/${first}`);
  await page.getByRole("link", { name: /^load #/ }).click();
  await page.getByRole("link", { name: `orders #${first}` }).waitFor();
  await scene.inspect("after-run");
});

scenario("a lock is set in the settings, and a run says whom it is behind", async (scene) => {
  const { page, belfry, see } = scene;
  await publish(belfry, "slow", { name: "Slow", lock: "db", steps: [{ id: "rest", wait: { for: "1h" } }] });
  await publish(belfry, "quick", { name: "Quick" });
  await page.goto("/flows/quick?node=flow");
  await page.locator("#fold-lock summary").click();
  await field(page, "Lock’s name").fill("db");
  await field(page, "Runs at a time").fill("two");
  await see("give a whole number");
  await field(page, "Runs at a time").fill("2");
  await saved(page);
  await scene.inspect("lock-settings");
  assert.deepEqual((await draftOf(belfry, "quick")).lock, { name: "db", limit: 2 });
  await button(page, "Publish…").click();
  await see("is 2 here, but 1 in slow");
  await scene.inspect("lock-review");
  await dialog(page).getByRole("button", { name: "Publish" }).click();
  await see("v2 live");

  const holder = await run(belfry, "slow");
  await page.goto(`/runs/${await run(belfry, "quick")}`);
  await see(`Queued behind run ${holder} for the lock db`);
  await scene.inspect("lock-run");
  await belfry.api("POST", `/runs/${holder}/cancel`);
  await see("Succeeded");
});

scenario("a resumed run that waits for its lock shows as queued", async (scene) => {
  const { page, belfry, see } = scene;
  await publish(belfry, "slow", { name: "Slow", lock: "db", steps: [{ id: "rest", wait: { for: "1h" } }] });
  const first = await run(belfry, "slow");
  await page.goto(`/runs/${first}`);
  await page.getByRole("status").getByText("Waiting").waitFor();
  await belfry.api("POST", `/runs/${first}/cancel`);
  await page.getByRole("status").getByText("Canceled").waitFor();
  const holder = await run(belfry, "slow");
  await belfry.api("POST", `/runs/${first}/resume`);
  await page.reload();
  await see(`Queued behind run ${holder} for the lock db`);
  await page.getByRole("status").getByText("Queued", { exact: true }).waitFor();
  await scene.inspect("lock-resumed");
});
