import assert from "node:assert/strict";
import { scenario } from "./harness";

const year = new Date().getFullYear();

scenario("a calendar is typed, uploaded, used and deleted", async ({ page, belfry, see, inspect }) => {
  await page.goto("/calendars");
  await see("No calendars yet");
  await inspect("calendars-empty");
  await page.getByRole("link", { name: "New calendar" }).click();
  await page.locator("[name=name]:focus").waitFor();
  await page.keyboard.type("Head office");
  const pick = async (typed: string, name: RegExp) => {
    await page.getByLabel("Public holidays").click();
    await page.keyboard.type(typed);
    await page.getByRole("option", { name }).first().click();
  };
  await pick("saudi", /Saudi Arabia/);
  await see("are estimates until they are announced");
  await page.getByRole("checkbox", { name: "Friday", checked: true }).waitFor({ state: "attached" });
  await inspect("calendar-estimates");
  await pick("scot", /Scotland/);
  await see("Saint Andrew's Day");
  await page.getByRole("checkbox", { name: "Friday", checked: false }).waitFor({ state: "attached" });

  const dates = page.getByLabel("Own dates");
  await dates.fill(`${year}-02-30`);
  await see("not a date that exists");
  await dates.fill(`03/04/${year} every year, Founding day`);
  await see(`which day is 03/04/${year}?`);
  assert.ok(await dates.evaluate((field) => field === document.activeElement), "the check took the focus");
  await page.getByRole("button", { name: "Save calendar" }).click();
  await see("Say how to read this date");
  await inspect("calendar-question");
  await page.getByLabel(`4 March ${year}`).check();
  await page.locator("#days-off").getByText("Founding day").waitFor();

  const ics = `BEGIN:VCALENDAR\r\nBEGIN:VEVENT\r\nUID:1\r\nDTSTART;VALUE=DATE:${year}0712\r\nDTEND;VALUE=DATE:${year}0715\r\nRRULE:FREQ=YEARLY\r\nSUMMARY:Summer break\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n`;
  await page
    .getByLabel("ICS file")
    .setInputFiles({ name: "days.ics", mimeType: "text/calendar", buffer: Buffer.from(ics) });
  await see("Added 1 line from days.ics");
  await page.locator("#days-off").getByText("Summer break").first().waitFor();
  await page.getByRole("button", { name: "Save calendar" }).click();
  await see("Saved head office");
  assert.equal(
    await dates.inputValue(),
    `${year}-03-04 every year, Founding day\n${year}-07-12 to ${year}-07-14 every year, Summer break\n`,
  );

  await belfry.api("PUT", "/flows/payroll", {
    name: "Payroll",
    triggers: [{ id: "t", calendar: "Head office", rules: [{ kind: "months", nth: -1, day: "business" }] }],
    steps: [{ id: "pay", set: { paid: true } }],
  });
  await belfry.api("POST", "/flows/payroll/publish");
  await page.reload();
  await see("A calendar in use cannot be deleted");
  assert.equal(await page.getByRole("button", { name: "Delete" }).count(), 0);
  await inspect("calendar");
  await page.getByRole("link", { name: "All calendars" }).click();
  await see("Payroll");
  await page.getByText("Built-in calendars").click();
  await page.getByLabel("Search built-in calendars").fill("canada");
  await see("Canada: Quebec");
  await inspect("calendars");

  await belfry.api("DELETE", "/flows/payroll");
  await page.getByRole("link", { name: "head office" }).click();
  await page.getByRole("button", { name: "Delete" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
  await see("No calendars yet");
});
