// SHOTS=folder saves screenshots, and ONLY=text runs just the scenarios whose names contain it.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import axe from "axe-core";
import { type Browser, chromium, type Page } from "playwright-core";
import { Belfry, Receiver } from "./server";

export const admin = { email: "admin@example.com", password: "correct horse battery" };

export interface Scene {
  /** Relative addresses resolve against the server. */
  page: Page;
  belfry: Belfry;
  receiver: Receiver;
  /** Waits for text to be visible. */
  see(text: string | RegExp): Promise<void>;
  /** Checks the page with axe and for sideways scrolling, light and dark, wide and narrow. */
  inspect(name: string): Promise<void>;
}

export interface Setting {
  /** With false, Belfry has not been set up. */
  signedIn?: boolean;
  flags?: string[];
  zone?: string;
}

const desktop = { width: 1440, height: 860 };
const phone = { width: 390, height: 844 };
const shots = process.env.SHOTS;

let launched: Promise<Browser> | undefined;
after(async () => (await launched)?.close());

/** Declares a test with a server and a browser profile of its own. Script and CSP errors fail it. */
export function scenario(name: string, play: (scene: Scene) => Promise<void>, setting: Setting = {}): void {
  if (!name.includes(process.env.ONLY ?? "")) return;
  test(name, async (t) => {
    const belfry = new Belfry(setting.flags ?? []);
    const receiver = new Receiver();
    t.after(() => belfry.discard());
    t.after(() => receiver.stop());
    await Promise.all([belfry.start(), receiver.start()]);
    const page = await openPage(belfry, setting);
    const errors = watchErrors(page);
    const see = (text: string | RegExp) => page.getByText(text).filter({ visible: true }).first().waitFor();
    try {
      await play({ page, belfry, receiver, see, inspect: (label) => inspect(page, label) });
      assert.deepEqual(errors, []);
    } catch (error) {
      if (shots) await page.screenshot({ path: join(shots, "failure.png"), caret: "initial" });
      t.diagnostic(`at ${page.url()}\n${errors.join("\n")}\n${belfry.log}`);
      throw error;
    } finally {
      await page.context().close();
    }
  });
}

async function openPage(belfry: Belfry, { signedIn = true, zone = "Europe/London" }: Setting): Promise<Page> {
  launched ??= chromium.launch({ executablePath: process.env.CHROMIUM, args: ["--disable-gpu", "--disable-quic"] });
  const context = await (await launched).newContext({ baseURL: belfry.url, timezoneId: zone, viewport: desktop });
  context.setDefaultTimeout(20_000);
  if (signedIn) {
    await context.addCookies([{ name: "belfry_browser_zone", value: zone, url: belfry.url }]);
    const joined = await context.request.post(belfry.setUpLink, { form: admin, maxRedirects: 0 });
    assert.equal(joined.status(), 303);
  }
  return context.newPage();
}

function watchErrors(page: Page): string[] {
  const errors: string[] = [];
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("console", (message) => {
    if (message.text().includes("Content Security Policy")) errors.push(message.text());
  });
  page.on("response", (response) => {
    if (response.status() === 500) errors.push(`500 from ${response.url()}`);
  });
  return errors;
}

async function inspect(page: Page, name: string): Promise<void> {
  await page.waitForLoadState();
  await page.evaluate(axe.source);
  const faults: string[] = [];
  // Ends on the look that scenarios start with. Axe is slow, and two looks cover both colours and both widths.
  const looks = [
    { colorScheme: "dark", size: phone, audit: true },
    { colorScheme: "light", size: phone, audit: false },
    { colorScheme: "dark", size: desktop, audit: false },
    { colorScheme: "light", size: desktop, audit: true },
  ] as const;
  for (const { colorScheme, size, audit } of looks.filter((look) => look.audit || shots)) {
    const label = `${name}-${colorScheme}-${size.width}`;
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize(size);
    if (shots) await page.screenshot({ path: join(shots, `${label}.png`), fullPage: true, caret: "initial" });
    if (audit) faults.push(...(await page.evaluate(findFaults)).map((fault) => `${label}: ${fault}`));
  }
  assert.deepEqual(faults, []);
}

// Runs in the page.
async function findFaults(): Promise<string[]> {
  const checker = (window as unknown as { axe: typeof axe }).axe;
  const { violations } = await checker.run({ resultTypes: ["violations"], preload: false });
  const faults = violations.flatMap(({ id, nodes }) => nodes.map((n) => `${id} at ${n.target}: ${n.failureSummary}`));
  const { scrollWidth, clientWidth } = document.documentElement;
  if (scrollWidth > clientWidth) faults.push(`the page is ${scrollWidth} px wide`);
  return faults;
}
