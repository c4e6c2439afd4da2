import { button, createFlow, dialog, node, runDraft, select } from "./editing";
import { scenario } from "./harness";

scenario("a watcher that sent nothing says so on the canvas and in the run", async (scene) => {
  const { page, belfry, receiver, see } = scene;
  await belfry.api("PUT", "/channels/ops", { kind: "webhook", url: receiver.url });
  const steps = [{ id: "tell", notify: { channel: "ops", message: "Changed", on_change: "$.flow.name" } }];
  await belfry.api("PUT", "/flows/watch", { name: "Watch", steps });
  await page.goto("/flows/watch?node=step:tell");
  await runDraft(page);
  await node(page, "tell").getByText("not sent: first look").waitFor();
  await page.locator("#step-result").getByText("not sent: first look").waitFor();
  await page.getByRole("link", { name: "Open run" }).click();
  await page.waitForURL(/\/runs\/\d+/);
  await see("not sent: first look");
});

scenario("a pasted command says that it has dropped the cursor", async ({ page, receiver, see }) => {
  await createFlow(page, "Sync", "Sync with a cursor");
  await select(page, "Fetch new items");
  await button(page, "Paste a curl command").click();
  await dialog(page).getByRole("textbox").fill(`curl ${receiver.url}`);
  await button(page, "Fill in the request").click();
  await see("It no longer sends the parameter after as {{ $.state.cursor ?? 0 }}.");
});

scenario("the timeline calls a monitor one, as the list does", async ({ page, see }) => {
  await createFlow(page, "Dump", "Monitor a cron job");
  for (const address of ["/flows", "/timeline"]) {
    await page.goto(address);
    await see(/Monitor: Every/);
  }
});
