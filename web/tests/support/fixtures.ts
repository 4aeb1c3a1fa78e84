import { test as base, expect } from "@playwright/test";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { App } from "./App";
import { paintLibrary } from "./scenes";

const FINDSPOT = resolve(process.env.FINDSPOT ?? join(import.meta.dirname, "../../../target/debug/findspot"));
const FEATURES = ["--features", "correlogram"];

const temporaryFolder = () => realpathSync(mkdtempSync(join(tmpdir(), "findspot-web-")));

interface Fixtures {
  /** Whether the library starts without photos. */
  isEmpty: boolean;
  /** A served folder that belongs to this test alone, and starts empty. */
  inbox: string;
  /** Console errors that the test brings about on purpose. */
  expectedErrors: RegExp[];
  app: App;
}

export const test = base.extend<Fixtures, { indexed: string }>({
  indexed: [
    async ({}, use) => {
      const root = temporaryFolder();
      paintLibrary(join(root, "photos"));
      execFileSync(
        FINDSPOT,
        ["--library", join(root, "library"), "index", ...FEATURES, join(root, "photos")],
        { stdio: "pipe" },
      );
      await use(join(root, "library"));
      rmSync(root, { recursive: true });
    },
    { scope: "worker" },
  ],

  isEmpty: [false, { option: true }],

  inbox: async ({}, use) => {
    const inbox = temporaryFolder();
    await use(inbox);
    rmSync(inbox, { recursive: true, force: true });
  },

  expectedErrors: async ({}, use) => use([]),

  baseURL: async ({ indexed, isEmpty, inbox }, use) => {
    const library = temporaryFolder();
    if (!isEmpty) cpSync(indexed, library, { recursive: true });
    const options = ["--library", library, "--json", "serve", inbox, "--port", "0", "--no-open", ...FEATURES];
    const server = spawn(FINDSPOT, options, { stdio: ["ignore", "pipe", "ignore"] });
    const exit = once(server, "exit");
    const [line] = (await once(createInterface(server.stdout), "line")) as [string];
    await use((JSON.parse(line) as { url: string }).url);
    server.kill("SIGKILL");
    await exit;
    rmSync(library, { recursive: true });
  },

  app: async ({ page, baseURL, expectedErrors }, use) => {
    const faults: string[] = [];
    page.on(
      "console",
      (message) => message.type() === "error" && faults.push(`${message.text()} ${message.location().url}`),
    );
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("dialog", (dialog) => faults.push(`a dialog: ${dialog.message()}`));
    page.on(
      "request",
      (request) => request.url().startsWith(String(baseURL)) || faults.push(`a request to ${request.url()}`),
    );
    const app = new App(page);
    await app.untilIdle();
    await page.goto("/");
    await use(app);
    expect(faults.filter((fault) => !expectedErrors.some((expected) => expected.test(fault)))).toEqual([]);
  },
});

export { expect };
