import { scenario } from "./harness";
import { openTrigger } from "./trigger-panel";

scenario("a day that has passed is explained, with a link to its run", async (scene) => {
  const { page, belfry, see } = scene;
  const { field } = await openTrigger(scene, { rules: [{ kind: "once", in: "0m" }] }, true);
  await field("Ask about date").fill("2020-03-03");
  await page.locator("#t-answer", { hasText: /No\..*first published/s }).waitFor();
  const { runs } = await belfry.api<{ runs: { id: number; planned_at: string }[] }>("GET", "/runs");
  await field("Ask about date").fill(runs[0].planned_at.slice(0, 10));
  await page.locator("#t-answer", { hasText: /Yes\..*Run #\d+ of version 1/s }).waitFor();
  await scene.inspect("why");
  await page.getByRole("link", { name: `Open #${runs[0].id}` }).click();
  await page.waitForURL(`**/runs/${runs[0].id}`);
  await see("Succeeded");
});
