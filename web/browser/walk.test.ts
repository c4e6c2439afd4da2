import assert from "node:assert/strict";
import { addStep, button, field, publish, saved, select } from "./editing";
import { admin, scenario } from "./harness";

scenario(
  "from the set-up link to a flow that fires, and goes on firing after a restart",
  async ({ page, belfry, receiver, see, inspect }) => {
    receiver.reply = { greeting: "pong" };
    await page.goto(belfry.setUpLink);
    await page.getByLabel("Email").fill(admin.email);
    await page.getByLabel("Password").fill(admin.password);
    await page.keyboard.press("Enter");
    await page.locator('a[href="/new-flow"]').first().click();
    await field(page, "Name").fill("Ping");
    await button(page, "Create flow").click();

    const nextRuns = page.locator("#t-next li time");
    const spacing = async () => {
      await saved(page);
      const times = await nextRuns.evaluateAll((all) =>
        all.map((time) => Date.parse(time.getAttribute("datetime") ?? "")),
      );
      return times.slice(1).map((time, i) => (time - times[i]) / 1000);
    };
    await page.getByRole("radio", { name: "Cron" }).check();
    await field(page, "Cron expression").fill("*/10 * * * *");
    await see("Every 10 minutes");
    assert.deepEqual(await spacing(), [600, 600, 600, 600]);
    await page.keyboard.type(" *");
    await see("Every 10 seconds");
    assert.deepEqual(await spacing(), [10, 10, 10, 10]);
    await page.locator("#t-timezone").click();
    await page.keyboard.type("kolkata");
    await page.getByRole("option", { name: "Asia/Kolkata", selected: true }).waitFor();
    await page.keyboard.press("Enter");
    await see("Every 10 seconds · Kolkata");

    await addStep(page, "after Schedule", "HTTP request", "Call");
    await field(page, "URL").fill(`${receiver.url}/live/{{ $.fire.scheduledAt }}`);
    await saved(page);
    const beforePublishing = Date.now();
    assert.equal(receiver.requests.length, 0);
    await publish(page, 1);
    await receiver.received(1);

    await field(page, "URL").fill(`${receiver.url}/draft`);
    await select(page, "Schedule");
    await field(page, "Cron expression").fill("* * * * * *");
    await see("Draft has 2 changes");
    await inspect("walk-editor");
    await receiver.received(receiver.requests.length + 1);

    await page.goto("/runs");
    for (const name of ["Status", "Planned", "Started", "Delay"])
      await page.getByRole("columnheader", { name }).waitFor();
    await page.getByRole("link", { name: "Succeeded" }).and(page.locator("table a")).first().click();
    await see(`${receiver.url}/live/`);
    await see("pong");

    await belfry.stop();
    await belfry.start();
    await receiver.received(receiver.requests.length + 1);
    await page.goto("/flows/ping");
    await see("Draft has 2 changes");

    const planned = receiver.requests.map(({ url = "", at }) => {
      const time = decodeURIComponent(url).match(/^\/live\/(.*:\d0(?:\.000)?\+05:30)$/)?.[1];
      assert.ok(
        time && Date.parse(time) > beforePublishing && Date.parse(time) <= at.getTime(),
        `${url} came at ${at}`,
      );
      return Date.parse(time);
    });
    assert.equal(planned[1] - planned[0], 10_000);
    assert.equal(new Set(planned).size, planned.length);
  },
  { signedIn: false },
);
