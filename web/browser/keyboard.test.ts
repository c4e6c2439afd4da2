// The main paths with no mouse. Each control must be reached by Tab, and show that it has the focus.
import assert from "node:assert/strict";
import type { Locator, Page } from "playwright-core";
import { button, dialog, field, saved } from "./editing";
import { scenario } from "./harness";

const link = (page: Page, name: string) => page.getByRole("link", { name, exact: true });

async function tabTo(target: Locator): Promise<void> {
  const control = target.filter({ visible: true }).first();
  await control.waitFor();
  await control.page().waitForLoadState();
  for (let presses = 0; presses < 120; presses++) {
    if (await control.evaluate((element) => element.matches(":focus-visible"))) return;
    await control.page().keyboard.press("Tab");
  }
  assert.fail(`Tab does not reach ${target}`);
}

async function press(target: Locator, key = "Enter"): Promise<void> {
  await tabTo(target);
  await target.page().keyboard.press(key);
}

async function type(target: Locator, text: string): Promise<void> {
  await press(target, "ControlOrMeta+a");
  await target.page().keyboard.type(text);
}

scenario("an hourly export is built, fails and is resumed by keyboard", async ({ page, receiver, see }) => {
  await page.goto("/flows");
  await press(link(page, "New flow"));
  await type(field(page, "Name"), "Hourly export\n");
  await press(page.getByRole("radio", { name: "Days" }), "ArrowLeft");
  await see("Every hour");
  await press(page.locator("summary", { hasText: "If a run is missed" }));
  await press(page.getByRole("radio", { name: "Skip it" }), "ArrowUp");
  await type(field(page, "Catch up on the last"), "7d");
  await press(page.getByRole("button", { name: "Add a step after Schedule" }));
  await press(dialog(page).getByRole("button", { name: "HTTP request" }));
  await page.locator("#step-name:focus").waitFor();
  await type(field(page, "URL"), `${receiver.url}/export`);
  await saved(page);
  await press(button(page, "Publish…"));
  await press(button(page, "Publish"));
  await see("v1 live");

  receiver.status = 503;
  await press(button(page, "Run now"));
  await page.locator("#run-banner .badge", { hasText: "Failed" }).waitFor();
  await press(link(page, "Open run"));
  await page.waitForURL(/\/runs\/\d+/);
  await see("503");
  receiver.status = 200;
  await press(button(page, "Resume from the stopped step"));
  await page.getByRole("status").getByText("Succeeded").waitFor();
});

scenario("a crontab is moved, published and frozen by keyboard", async ({ page, see }) => {
  await page.goto("/flows");
  await press(link(page, "Import from another scheduler"));
  await type(page.getByLabel("Paste a crontab"), "# Tidy\n0 3 29 2 * /bin/true\n# Prune\n0 4 29 2 * /bin/true --all\n");
  await press(button(page, "Preview"));
  await press(button(page, "Create 2 drafts"));
  await press(button(page, "Publish the ticked flows"));
  await see("Published 2 flows");
  await press(button(page, "Pause everything…"));
  await type(page.getByLabel("Note"), "Database move\n");
  await see(/Everything is paused.*Database move/);
  await press(page.locator("#banners").getByRole("button", { name: "Resume" }));
  await see("Resumed");
  assert.equal(await page.locator("#flows").getByText("Live", { exact: true }).count(), 2);
});
