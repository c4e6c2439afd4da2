import { button, dialog, field } from "./editing";
import { scenario } from "./harness";
import { openTrigger } from "./trigger-panel";

scenario("a freeze is planned, shows beforehand, and has a run by hand ask first", async (scene) => {
  const { page, see, inspect } = scene;
  await openTrigger(scene, { rules: [{ kind: "days", time: "09:00" }] }, true);
  const flow = page.url();
  await page.goto("/settings/freezes");
  await button(page, "New freeze").click();
  await field(page, "Name").fill("close");
  await button(page, "Save freeze").click();
  await see("give the last day");
  await field(page, "Last day").fill(new Date(Date.now() + 3 * 86_400_000).toISOString().slice(0, 10));
  await inspect("freeze-dialog");
  await button(page, "Save freeze").click();
  await see("In force");
  await inspect("freezes");
  await page.goto("/timeline?span=week");
  await inspect("freeze-timeline");

  await page.goto(flow);
  await see("It is skipped for the freeze close");
  await inspect("freeze-preview");
  await page.locator("#t-run").click();
  await dialog(page).getByRole("button", { name: "Run anyway" }).click();
  await page.getByRole("link", { name: "Open run" }).click();
  await button(page, "Rerun").click();
  await dialog(page).getByRole("button", { name: "Run anyway" }).click();
  await see("In place of");
});
