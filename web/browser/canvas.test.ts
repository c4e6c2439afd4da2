import assert from "node:assert/strict";
import {
  addStep,
  button,
  chooseKind,
  createFlow,
  createFromYAML,
  dialog,
  field,
  node,
  openTab,
  runDraft,
  saved,
  select,
  titles,
} from "./editing";
import { scenario } from "./harness";

const chain = `
triggers: [{id: schedule, name: Schedule, rules: [{kind: days}]}]
steps:
  - {id: a, name: A, set: {n: 1}, next: [b]}
  - {id: b, name: B, set: {n: 2}, next: [c]}
  - {id: c, name: C, set: {n: 3}}
`;

scenario(
  "a branching flow is built from forms, run, and its values picked",
  async ({ page, receiver, see, inspect }) => {
    receiver.reply = [{ id: 7 }, { id: 8 }];
    await page.goto("/new-flow");
    await inspect("new-flow");
    await createFlow(page, "Order sync");
    await page.getByRole("button", { name: "Add a step after Schedule" }).click();
    await dialog(page).waitFor();
    await inspect("add-step");
    await chooseKind(page, "HTTP request", "Fetch orders");
    await field(page, "URL").fill(`${receiver.url}/orders`);
    await field(page, "Parameter 1 name").fill("day");
    await field(page, "Parameter 1 value").pressSequentially("$.planned.Day of");
    await field(page, "Parameter 1 value").fill("{{ $.planned.Yaer }}");
    await see("$.planned.Yaer does not exist");
    await field(page, "Parameter 1 value").fill("");
    await page.keyboard.type("$.planned.Ye");
    await page.getByRole("option", { name: "$.planned.Year" }).waitFor();
    await saved(page);
    await inspect("suggestions");
    await page.keyboard.press("Enter");
    assert.equal(await field(page, "Parameter 1 value").inputValue(), "{{ $.planned.Year }}");
    await runDraft(page);
    assert.match(receiver.requests[0].url ?? "", /^\/orders\?day=\d{4}$/);
    await page.getByRole("group", { name: "Output" }).getByText('"id": 7').waitFor();
    await inspect("http-step");

    await addStep(page, "after Fetch orders", "Condition", "Any orders?");
    await field(page, "If").fill("len(");
    await page.locator('#values [data-path="$.steps.fetch_orders.body"]', { hasText: "2 items" }).click();
    await page.keyboard.type(") > 0");
    await page.getByRole("button", { name: "Add a step after Any orders? (otherwise)" }).click();
    await button(page, "End as a success").click();
    await see("Success");
    await inspect("condition-step");
    await addStep(page, "after Any orders? (yes)", "HTTP request", "Confirm");
    await field(page, "Method").selectOption("POST");
    await field(page, "URL").fill(`${receiver.url}/confirm`);
    await page.getByText("Repeat for each item").click();
    await field(page, "List").fill("$.steps.fetch_orders.body");
    await page.getByRole("radio", { name: "JSON" }).check();
    await field(page, "JSON body").fill('{"order": {{ $.item.id }}}');
    await see("Put each expression in quotes");
    await field(page, "JSON body").fill('{"order": "{{ $.item.id }}"}');

    await select(page, "Fetch orders");
    await page.getByTitle("Change the id").click();
    await field(page, "Id").fill("confirm");
    await button(page, "Change id").click();
    await see('another step has the id "confirm"');
    await field(page, "Id").fill("orders");
    await button(page, "Change id").click();
    await see("len($.steps.orders.body) > 0");

    await button(page, "Run as if at a chosen time").click();
    await field(page, "Time").fill("2031-05-06T07:08");
    await button(page, "Run").click();
    await receiver.received(4);
    assert.deepEqual(
      receiver.requests.slice(1).map(({ url, body }) => url + body),
      ["/orders?day=2031", '/confirm{"order":7}', '/confirm{"order":8}'],
    );
    await node(page, "Confirm").and(page.locator("[data-status=succeeded]")).waitFor();
  },
);

scenario("steps light up while they run, and the run can be canceled", async ({ page, see, inspect }) => {
  await createFlow(page, "Slow");
  await addStep(page, "after Schedule", "Set values", "First");
  await field(page, "Field 1 name").fill("count");
  await field(page, "Field 1 value").fill("3");
  await addStep(page, "after First", "Wait", "Hold");
  await field(page, "Duration").fill("1h");
  await runDraft(page, "Waiting");
  assert.equal(await node(page, "First").getAttribute("data-status"), "succeeded");
  assert.equal(await node(page, "Hold").getAttribute("data-status"), "waiting");
  await inspect("wait-step");
  await button(page, "Cancel run").click();
  await see("Canceled by");
});

scenario("steps are moved, duplicated and deleted from the keyboard, and undone", async ({ page }) => {
  await createFromYAML(page, "Keys", chain);
  const press = async (key: string, ...expected: string[]) => {
    await page.keyboard.press(key);
    await page.waitForFunction(
      (want) =>
        [...document.querySelectorAll("#drawing .node .font-semibold")].map((e) => e.textContent).join() === want,
      ["Schedule", ...expected].join(),
    );
    await saved(page);
  };
  await node(page, "Schedule").focus();
  for (let i = 0; i < 4; i++) await page.keyboard.press("ArrowDown");
  await press("Alt+ArrowUp", "B", "A", "C");
  await press("Alt+ArrowDown", "A", "B", "C");
  await press("Control+d", "A", "B", "B copy", "C");
  await press("Delete", "A", "B", "C");
  await press("Delete", "A", "C");
  await press("Control+z", "A", "B", "C");
  await press("Control+z", "A", "B", "B copy", "C");
  await press("Control+Shift+z", "A", "B", "C");
  await node(page, "B").focus();
  await page.keyboard.press("Enter");
  await page.locator("#step-name:focus").waitFor();
  await button(page, "Remove the arrow to C").press("Enter");
  await button(page, "Next step").and(page.locator(":focus")).waitFor();
});

scenario("a step is dragged onto an arrow, and branches are joined", async ({ page, see }) => {
  await createFromYAML(page, "Mouse", chain);
  await node(page, "C").dragTo(page.getByRole("button", { name: "Add a step after Schedule" }), { steps: 4 });
  assert.deepEqual(await titles(page), ["Schedule", "C", "A", "B"]);
  await page.getByRole("button", { name: "Add a step after C, before A" }).click();
  await field(page, "Run it in parallel with A").check();
  await chooseKind(page, "Set values", "Beside");
  await button(page, "Next step").click();
  await field(page, "Go on to an existing step").selectOption({ label: "B" });
  await button(page, "Connect").click();
  await page.getByRole("button", { name: "Add a step after Beside, before B" }).waitFor();
  await openTab(page, "YAML");
  assert.match(await field(page, "The draft as YAML").inputValue(), /next: \[a, beside\]/);
  await see("No errors.");
});

scenario("thirty steps stay readable, with errors on their nodes", async ({ page, see, inspect }) => {
  const steps = Array.from({ length: 7 }, (_, i) => [
    `  - {id: q${i}, name: Check ${i}, condition: {cases: [{if: "true", next: [a${i}]}], else: [b${i}]}}`,
    `  - {id: a${i}, name: Fetch part ${i}, http: {url: "http://127.0.0.1/${i}"}, next: [j${i}], on_error: [tell]}`,
    `  - {id: b${i}, name: Hold ${i}, wait: {for: 1m}, next: [j${i}]}`,
    `  - {id: j${i}, name: Merge ${i}, set: {}, next: [${i < 6 ? `q${i + 1}` : "RESOLVE_SUCCESS"}]}`,
  ]).flat();
  const rest =
    "  - {id: tell, name: Tell, notify: {channel: nobody, message: x}}\n  - {id: lost, name: Lost, command: {run: ls}}";
  await createFromYAML(page, "Large", `steps:\n${steps.join("\n")}\n${rest}`);
  await node(page, "Lost").getByText("unreachable").waitFor();
  const { height = 0 } = (await node(page, "Fetch part 0").boundingBox()) ?? {};
  assert.ok(height >= 42, `a box is ${height} px high`);
  await select(page, "Lost");
  await inspect("thirty-steps");
  await page.getByRole("button", { name: /\d errors?/ }).click();
  await dialog(page).getByRole("listitem").filter({ hasText: "Lost" }).getByText("Go to it").click();
  await see("no trigger or step leads to it");
});
