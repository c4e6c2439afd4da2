import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { button, field, runDraft, saved } from "./editing";
import { scenario } from "./harness";

const sshd = "/usr/sbin/sshd";

/** Starts OpenSSH on loopback, with no key authorized yet. */
async function startHost() {
  const dir = mkdtempSync(join(tmpdir(), "belfry-host-"));
  const key = join(dir, "host_key");
  execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", key]);
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  if (userInfo().uid === 0) mkdirSync("/run/sshd", { recursive: true });
  const authorized = join(dir, "authorized_keys");
  const settings = [
    `ListenAddress 127.0.0.1:${port}`,
    `HostKey ${key}`,
    `AuthorizedKeysFile ${authorized}`,
    `SetEnv HOME=${dir} TMPDIR=${dir}`,
    "StrictModes no",
    "PidFile none",
  ];
  const server = spawn(sshd, ["-D", "-e", "-f", "/dev/null", ...settings.flatMap((line) => ["-o", line])]);
  after(() => {
    server.kill();
    rmSync(dir, { recursive: true });
  });
  await once(server.stderr, "data");
  const fingerprint = execFileSync("ssh-keygen", ["-lf", key], { encoding: "utf8" }).split(" ")[1] ?? "";
  return { port, authorized, fingerprint };
}

if (existsSync(sshd) || process.env.CI === "true") {
  const host = await startHost();

  scenario("a host is connected, and an imported job runs on it", async ({ page, see, inspect }) => {
    await page.goto("/settings/connections");
    await button(page, "New connection").click();
    await field(page, "Name").fill("web-1");
    await field(page, "Kind").selectOption("Host over SSH");
    await field(page, "Host").fill(`${userInfo().username}@127.0.0.1:${host.port}`);
    await inspect("ssh-form");
    await button(page, "Save connection").click();
    await button(page, "Test web-1").click();
    await see(host.fingerprint);
    await inspect("ssh-offer");
    await button(page, "Trust this key").click();
    await see("does not let");
    const line = await page.getByText(/^restrict ssh-ed25519 /).textContent();
    writeFileSync(host.authorized, `${line}\n`);
    await button(page, "Test web-1").click();
    await see("and ran a command on");

    await page.goto("/import");
    await page
      .getByLabel("Paste a crontab")
      .fill("# Greet\n0 2 * * * /bin/sh -c 'test -n \"$SSH_CONNECTION\"' && echo over $((20 + 2))\n");
    await button(page, "Preview").click();
    await page.getByLabel("Run its commands on").selectOption("web-1");
    await see("the account that web-1 signs in as");
    await inspect("ssh-import");
    await page.locator("#import-store").click();
    await page.waitForURL("**/flows/greet");
    await page.goto("/flows/greet?node=step:command");
    assert.equal(await field(page, "Run on").inputValue(), "web-1");
    await saved(page);
    await runDraft(page);
    await see("over 22");
    await inspect("ssh-step");
  });
}
