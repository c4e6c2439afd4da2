import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

const binary = process.env.BINARY as string;

/** The real binary, on a free port and a data folder of its own. */
export class Belfry {
  url = "";
  setUpLink = "";
  log = "";
  readonly data = mkdtempSync(join(tmpdir(), "belfry-browser-"));
  #process?: ChildProcess;
  #token = "";

  constructor(readonly flags: string[]) {}

  /** Starts it, or starts it again at the same address. */
  async start(): Promise<void> {
    const listen = this.url ? new URL(this.url).host : "127.0.0.1:0";
    const child = spawn(binary, ["serve", "--data", this.data, "--listen", listen, ...this.flags]);
    this.#process = child;
    child.stderr.on("data", (chunk) => {
      this.log += chunk;
    });
    for await (const line of createInterface(child.stdout)) {
      const address = line.match(/http\S+/)?.[0] ?? "";
      if (address.includes("/join/")) this.setUpLink = address;
      if (!line.startsWith("Ready")) continue;
      this.url = address;
      return;
    }
    throw new Error(`belfry did not start: ${this.log}`);
  }

  async stop(signal: NodeJS.Signals = "SIGTERM"): Promise<void> {
    if (this.#process?.kill(signal)) await once(this.#process, "exit");
  }

  async discard(): Promise<void> {
    await this.stop("SIGKILL");
    rmSync(this.data, { recursive: true });
  }

  /** Calls the API as an admin, with a path below /api/v1, and throws unless it succeeds. */
  async api<Reply = unknown>(method: string, path: string, body?: unknown): Promise<Reply> {
    this.#token ||= execFileSync(binary, ["token", "create", "test", "--data", this.data], { encoding: "utf8" }).trim();
    const response = await fetch(`${this.url}/api/v1${path}`, {
      method,
      headers: { Authorization: `Bearer ${this.#token}`, "Content-Type": "application/json", Connection: "close" },
      body: JSON.stringify(body),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`);
    return text ? JSON.parse(text) : (undefined as Reply);
  }
}

/** A loopback server for flows to call. It records each request and answers with status and reply. */
export class Receiver {
  url = "";
  status = 200;
  reply: unknown = { ok: true };
  readonly requests: { method?: string; url?: string; headers: IncomingHttpHeaders; body: string; at: Date }[] = [];
  readonly #server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    const at = new Date();
    this.requests.push({ method, url, headers, at, body: Buffer.concat(await request.toArray()).toString() });
    response.writeHead(this.status, { "Content-Type": "application/json" }).end(JSON.stringify(this.reply));
    this.#server.emit("recorded");
  });

  async start(): Promise<void> {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    this.url = `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  /** Waits until it has had this many requests in all. */
  async received(count: number, seconds = 45): Promise<void> {
    const signal = AbortSignal.timeout(seconds * 1000);
    while (this.requests.length < count) await once(this.#server, "recorded", { signal });
  }

  stop(): void {
    this.#server.close().closeAllConnections();
  }
}
