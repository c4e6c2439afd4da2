// What someone does on the flow page, for the scenarios that take place there.
import type { Page } from "playwright-core";

export const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
export const dialog = (page: Page) => page.locator("dialog[open]");
export const field = (page: Page, label: string) =>
  page.getByLabel(label, { exact: true }).and(page.locator("input, textarea, select"));
export const node = (page: Page, title: string) =>
  page.locator("a.node").filter({ has: page.getByText(title, { exact: true }) });

/** Waits until all that was done has been answered. */
export const saved = (page: Page) => page.locator('#flow[data-state="saved"]').waitFor();

/** The titles on the canvas, in reading order. */
export async function titles(page: Page): Promise<string[]> {
  await saved(page);
  return page.locator("#drawing .node .font-semibold").allTextContents();
}

export async function select(page: Page, title: string): Promise<void> {
  await node(page, title).click();
  await node(page, title).and(page.locator("[aria-current]")).waitFor();
}

export async function openTab(page: Page, name: string): Promise<void> {
  const link = page.getByRole("navigation", { name: "Flow", exact: true }).getByRole("link", { name });
  await link.click();
  await link.and(page.locator("[aria-current]")).waitFor();
}

export async function createFlow(page: Page, name: string, starter = "Blank flow"): Promise<void> {
  await page.goto("/new-flow");
  await field(page, "Name").fill(name);
  await page.getByRole("radio", { name: starter }).check();
  await button(page, "Create flow").click();
  await saved(page);
}

/** Creates a flow through the YAML tab, and leaves its editor open. */
export async function createFromYAML(page: Page, name: string, yaml: string): Promise<void> {
  await createFlow(page, name);
  await openTab(page, "YAML");
  await field(page, "The draft as YAML").fill(`name: ${name}\n${yaml}`);
  await openTab(page, "Editor");
  await page.reload();
}

/** Adds a step at the + whose place begins with these words, such as "after Schedule". */
export async function addStep(page: Page, place: string, kind: string, name: string): Promise<void> {
  await page.getByRole("button", { name: `Add a step ${place}` }).click();
  await chooseKind(page, kind, name);
}

export async function chooseKind(page: Page, kind: string, name: string): Promise<void> {
  await dialog(page).getByRole("button", { name: kind }).click();
  await page.locator("#step-name:focus").waitFor();
  await page.keyboard.type(name);
  await saved(page);
}

/** Holds back the editor's requests, as a slow network would, until the function that it returns is called. */
export async function holdReplies(page: Page): Promise<() => void> {
  let release = () => {};
  const held = new Promise<void>((resolve) => {
    release = resolve;
  });
  await page.route("**/edit", (route) => held.then(() => route.fallback()));
  return release;
}

export async function fromMenu(page: Page, item: string): Promise<void> {
  await button(page, "More for this flow").click();
  await page.locator("#flow-menu").getByText(item).click();
}

export async function publish(page: Page, version: number, note = ""): Promise<void> {
  await button(page, "Publish…").click();
  await field(page, "Note (optional)").fill(note);
  await button(page, "Publish").click();
  await page.getByText(`v${version} live`).waitFor();
}

export async function runDraft(page: Page, outcome = "Succeeded"): Promise<void> {
  await button(page, "Run draft").click();
  await page.locator("#run-banner .badge", { hasText: outcome }).waitFor();
}

/** Lets the next request to an address reach the server, and drops its reply. */
export async function loseNextReply(page: Page, address = "**/edit"): Promise<void> {
  await page.route(address, (route) => route.fetch().then(() => route.abort()), { times: 1 });
}
