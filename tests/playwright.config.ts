import { execSync } from "node:child_process";

import { defineConfig } from "@playwright/test";

const chromium =
  process.env.CHROMIUM ?? execSync("command -v chromium || command -v chromium-browser").toString().trim();

export default defineConfig({
  outputDir: "results",
  reporter: "list",
  workers: 1,
  forbidOnly: true,
  timeout: 60_000,
  expect: { timeout: 10_000 },
  use: {
    viewport: { width: 1280, height: 800 },
    locale: "en-GB",
    timezoneId: "UTC",
    launchOptions: { executablePath: chromium, args: ["--disable-quic", "--disable-component-update"] },
  },
  projects: [
    { name: "browser", testDir: "browser" },
    { name: "window", testDir: "window" },
    // Not tests: the scroll benchmark and the README's screenshots use the same harness.
    { name: "tools", testDir: "tools", testMatch: "*.ts", timeout: 300_000 },
  ],
});
