import assert from "node:assert/strict";
import type { Scene } from "./harness";

type Fields = Record<string, unknown>;

/** Opens the panel of a flow with this one trigger, and returns ways to drive and check it. */
export async function openTrigger({ page, belfry }: Scene, trigger: Fields, publish = false) {
  await belfry.api("PUT", "/flows/sync", {
    name: "Order sync",
    triggers: [{ id: "office", ...trigger }],
    steps: [{ id: "note", set: { done: true } }],
  });
  if (publish) await belfry.api("POST", "/flows/sync/publish");
  await page.goto("/flows/sync");
  const saved = () => page.locator('#flow[data-state="saved"]').waitFor();
  const draft = async () => {
    await saved();
    const flow = await belfry.api<{ draft: { triggers: (Fields & { rules: Fields[] })[] } }>("GET", "/flows/sync");
    return flow.draft.triggers[0];
  };
  return {
    saved,
    draft,
    field: (label: string) => page.getByLabel(label, { exact: true }).filter({ visible: true }),
    press: async (name: string | RegExp) => {
      await page.getByRole("button", { name }).first().click();
      await saved();
    },
    choose: async (name: string) => {
      await page.getByRole("radio", { name }).first().check();
      await saved();
    },
    /** Checks the first rule's summary and what the draft holds for it. */
    async expectRule(summary: string, rule: Fields) {
      assert.deepEqual((await draft()).rules[0], rule);
      assert.ok(await page.locator(`#t-rules-0-kind-${rule.kind}`).isChecked());
      assert.equal((await page.locator("#t-rules-0-summary").innerText()).trim(), summary);
    },
    async nextRuns() {
      await saved();
      const times = await page.locator("#t-next li:not([data-skipped]) time").all();
      return Promise.all(times.map((time) => time.getAttribute("datetime")));
    },
  };
}
