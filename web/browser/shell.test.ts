import assert from "node:assert/strict";
import { scenario } from "./harness";

scenario("pausing everything shows a banner until it is resumed", async ({ page, see, inspect }) => {
  await page.goto("/settings");
  await page.getByRole("main").getByRole("button", { name: "Pause everything" }).click();
  await page.getByLabel("Note").fill("Database <move>");
  await page.getByLabel("Until").pressSequentially("07");
  await page.getByRole("dialog").getByRole("button", { name: "Pause everything" }).click();
  await page.locator("#pause-until:focus").waitFor();
  await page.getByLabel("Until").fill("2001-01-01T09:00");
  await page.keyboard.press("Enter");
  await see("must be in the future");
  await inspect("pause");
  await page.getByLabel("Until").fill("2099-07-01T09:00");
  await page.keyboard.press("Enter");
  await see(/Everything is paused until Wed 1 Jul 2099, 09:00.*Database <move>/);
  await inspect("settings");
  await page.getByRole("link", { name: "Replicas" }).click();
  await page.waitForURL("/settings/replicas");
  await inspect("replicas");
  await page.getByRole("button", { name: "Resume" }).click();
  await see("Resumed");
  assert.equal(await page.getByText("Everything is paused").count(), 0);
});

scenario("times follow the browser's zone unless another is chosen", async ({ page, see }) => {
  await page.context().clearCookies({ name: "belfry_browser_zone" });
  await page.goto("/settings");
  await page.getByRole("button", { name: "Times in Europe/London" }).click();
  await page.getByRole("dialog").getByLabel("Time zone").fill("america/new york");
  await page.keyboard.press("Enter");
  await see("Times in America/New_York");
});

scenario("a failed request says so and keeps what was typed", async ({ page, belfry, see }) => {
  await page.goto("/settings");
  const field = page.getByLabel("Default time zone");
  const save = () => page.getByRole("button", { name: "Save" }).click();
  await field.fill("Europe/Paris");

  await page.route("/settings/default-zone", (route) => route.fulfill({ status: 502, body: "<h1>Bad Gateway</h1>" }), {
    times: 1,
  });
  await save();
  await see("The request failed with status 502");

  await belfry.stop();
  await save();
  await see("Belfry cannot be reached");
  await belfry.start();

  const cookies = await page.context().cookies();
  await page.context().clearCookies();
  await save();
  await see("You are signed out");
  assert.equal(await field.inputValue(), "Europe/Paris");

  await page.context().addCookies(cookies);
  await save();
  await see("Default time zone saved");
});
