import { execFileSync } from "node:child_process";
import { join } from "node:path";

import { Task } from "../support/home";
import { expect, test } from "../support/served";

test("the status bar shows a fault until it has passed", async ({ home, page, serve }) => {
  const task = new Task(join(home.clineTasks, "1")).prompt("Tidy the parser").save();
  await serve();
  await expect(page.getByText("Tidy the parser")).toBeVisible();
  const sql = (statement: string) =>
    execFileSync("/usr/bin/python3", [
      "-c",
      "import sqlite3, sys; print(sqlite3.connect(sys.argv[1]).execute(sys.argv[2]).fetchone())",
      join(home.path, ".local/share/yardlight/yardlight.db"),
      statement,
    ]).toString();
  const version = sql("PRAGMA user_version").match(/\d+/);

  sql("PRAGMA user_version = 9999");
  task.complete("Done.").prompt("Again").save();
  await expect(page.locator("footer")).toContainText("written by a newer Yardlight");
  sql(`PRAGMA user_version = ${version}`);
  await expect(page.locator("footer")).toContainText("Live · watching", { timeout: 20_000 });
  await expect(page.locator("[data-session]")).toContainText("×2");
});

test("on macOS the keys use Cmd, and Ctrl is left to text fields", async ({ page, serve }) => {
  await page.addInitScript(() => Object.defineProperty(navigator, "userAgent", { value: "Macintosh" }));
  await serve(["--demo"]);
  await expect(page.getByText("⌘ K")).toBeVisible();
  await page.keyboard.press("Control+k");
  await page.keyboard.press("Meta+,");
  await expect(page.locator("h1")).toHaveText("Settings");
  await page.keyboard.press("Meta+[");
  await expect(page.locator("h1")).toHaveText("Sessions");
  await page.keyboard.press("Meta+k");
  await expect(page.getByRole("dialog")).toBeVisible();
});

test("an agent's card leads to its live session, and j goes along a timeline", async ({ page, serve }) => {
  await serve(["--demo"]);
  await page.getByRole("link", { name: /^Boards/ }).click();
  await page
    .getByRole("article", { name: /^Move checkout/ })
    .getByRole("link", { name: "Needs you" })
    .click();
  await page.getByRole("link", { name: /^Board \d/ }).click();
  await expect(page.getByRole("navigation", { name: "Board" })).toBeVisible();
  await page.keyboard.press("2");
  await expect(page.locator(".bar").first()).toBeVisible();
  await page.keyboard.press("j");
  await expect(page.locator(".bar").first()).toBeFocused();
});
