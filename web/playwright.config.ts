import { defineConfig } from "@playwright/test";
import { launchOptions } from "./tests/support/chromium";

export default defineConfig({
  testDir: "tests",
  workers: 1,
  forbidOnly: process.env.CI !== undefined,
  reporter: "list",
  expect: { timeout: 15_000 },
  timeout: 60_000,
  use: {
    launchOptions,
    viewport: { width: 1100, height: 720 },
    locale: "en-GB",
    screenshot: "only-on-failure",
  },
});
