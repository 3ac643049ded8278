// A workspace, a local Hub and Chromium, for tests and benchmarks. DOCKET names the binary.

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { chromium } from "playwright-core";

const run = promisify(execFile);
const binary = resolve(process.env.DOCKET ?? "../target/release/docket");

export class Rig {
  folder = mkdtempSync(join(tmpdir(), "docket-web-"));
  #options = {
    cwd: this.folder,
    env: { PATH: process.env.PATH, HOME: this.folder, DOCKET_KEY: join(this.folder, "key.pem") },
    maxBuffer: 1 << 28,
  };
  #servers = [];
  #browser;

  async docket(...words) {
    return JSON.parse((await run(binary, ["--json", ...words], this.#options)).stdout);
  }

  /** Starts a command that serves, and returns its URL. */
  async serve(...words) {
    const server = spawn(binary, words, { ...this.#options, stdio: ["ignore", "pipe", "ignore"] });
    this.#servers.push(server);
    const ended = once(server, "exit").then(() => Promise.reject(new Error(`docket ${words.join(" ")} ended`)));
    return (await Promise.race([once(createInterface(server.stdout), "line"), ended]))[0];
  }

  /** A page in a context of its own, with every request and error that it makes. */
  async page(options) {
    const executablePath = process.env.CHROMIUM ?? (await run("which", ["chromium"])).stdout.trim();
    // No name resolves, so a request that a test does not answer itself goes nowhere.
    const args = ["--disable-quic", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
    this.#browser ??= await chromium.launch({ executablePath, args });
    const context = await this.#browser.newContext({ viewport: { width: 1280, height: 900 }, ...options });
    const [page, requests, errors] = [await context.newPage(), [], []];
    context.on("request", (request) => requests.push(request));
    page.on("pageerror", (error) => errors.push(error));
    return { page, requests, errors };
  }

  /** Opens `url` for one test, which fails if the page throws. `prepare` is given the page before that. */
  async visit(context, url, options, prepare) {
    const visitor = await this.page(options);
    context.after(() => assert.deepEqual(visitor.errors, []));
    context.after(() => visitor.page.context().close());
    await prepare?.(visitor.page);
    await visitor.page.goto(url);
    await settled(visitor.page);
    return visitor;
  }

  async close() {
    await this.#browser?.close();
    this.#servers.forEach((server) => server.kill());
    rmSync(this.folder, { recursive: true });
  }
}

/** Waits until the search has answered and every card has its text. */
export const settled = (page) =>
  page.waitForFunction(
    () => document.querySelector("#results[aria-busy=false]") && !document.querySelector("[aria-busy=true]"),
  );

export async function stock(page, names) {
  await page.click("#clear");
  await page.fill("#pantry", `${names},`);
}
