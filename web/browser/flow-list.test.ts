import assert from "node:assert/strict";
import { scenario } from "./harness";

scenario("an open flows list follows changes, but not under a selection or a pointer", async (scene) => {
  const { page, belfry, see, inspect } = scene;
  const publish = async (slug: string, next: string[] = []) => {
    await belfry.api("PUT", `/flows/${slug}`, { name: slug, steps: [{ id: "note", set: { done: true }, next }] });
    await belfry.api("POST", `/flows/${slug}/publish`);
  };
  const rowsBecome = (...names: string[]) =>
    page.waitForFunction(
      (want) =>
        [...document.querySelectorAll("#flows tbody th")].map((cell) => cell.textContent?.trim()).join() === want,
      names.join(),
    );

  await page.goto("/flows");
  await publish("mail");
  await page.getByLabel("Search flows").waitFor();
  await publish("backup");
  await publish("sync", ["RESOLVE_ERROR"]);
  await rowsBecome("backup", "mail", "sync");

  await page.getByLabel("Select mail").check();
  await page.mouse.move(0, 0);
  await belfry.api("POST", "/flows/sync/run");
  await belfry.api("DELETE", "/flows/backup");
  await publish("audit");
  await rowsBecome("backup", "mail", "sync", "audit");
  await see("Deleted");
  await page.locator("#flows").getByText("In trouble").waitFor();
  await see("1 selected");
  assert.ok(await page.getByLabel("Select mail").isChecked());
  await inspect("flows-held");

  await page.getByLabel("Select mail").uncheck();
  await page.waitForRequest(/shown=/);
  await rowsBecome("backup", "mail", "sync", "audit");
  await page.getByRole("heading", { name: "Flows" }).click();
  await rowsBecome("sync", "audit", "mail");

  await page.getByLabel("State").selectOption("trouble");
  await rowsBecome("sync");
  await publish("sync");
  await belfry.api("POST", "/flows/sync/run");
  await see("No flows match");
});
