import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import type { Page } from "@playwright/test";

import { Claude } from "../support/claude";
import { expect, test } from "../support/served";

const cards = (page: Page, column: string) =>
  page.getByRole("region", { name: column, exact: true }).getByRole("link");

/** The demo plays on, so its cards may change places between aiming at one and pressing it. */
async function follow(page: Page, name: string) {
  await page.getByRole("link", { name, exact: true }).dispatchEvent("click");
}

async function open(page: Page, name: string) {
  await page.getByRole("link", { name: /^Boards/ }).click();
  await follow(page, name);
}

test("an agent's card says what it is doing, and leads to its own tasks", async ({ page, serve }) => {
  await serve(["--demo"]);
  await page.getByRole("link", { name: /^Boards/ }).click();
  await expect(page.getByRole("article", { name: "tests", exact: true })).toContainText(
    /1 active\s*1 pending\s*1 blocked\s*Working.*Testing the race for the last unit\s*2m \d\ds/s,
  );
  await follow(page, "tests");
  await expect(cards(page, "In progress")).toHaveCount(1);
  await page.getByRole("button", { name: "tests" }).click();
  await expect(cards(page, "In progress")).toHaveCount(2);
});

test("a task's details link up, down and to the subtask where it was worked on", async ({ page, serve }) => {
  await serve(["--demo"]);
  await open(page, "Reserve stock during checkout");
  await cards(page, "Blocked").first().click();
  const panel = page.getByRole("complementary");
  await expect(cards(page, "Blocks")).toHaveText([/#10 Turn reservations on/]);
  await cards(page, "Waits for").first().click();
  await expect(panel).toContainText(/Release expired reservations.*Batches of 500.*priority\s*high/s);
  await panel.getByRole("link", { name: /^Subtask 0 of/ }).click();
  await expect(page.getByRole("heading", { name: "#0 Initial task" })).toBeVisible();
  await page.getByRole("link", { name: "Reserve stock during checkout" }).click();
  await expect(page.getByRole("article").first()).toContainText("Build stock reservations");
  await page.getByRole("link", { name: "Board 5/11" }).click();
  await expect(cards(page, "Available")).toHaveText([/Export reservation metrics/]);
});

test("the graph marks the longest chain and is copied as Mermaid; the timeline has a lane for each owner", async ({
  page,
  serve,
  context,
}) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await serve(["--demo"]);
  await open(page, "Reserve stock during checkout");
  await expect(page.getByText("longest open chain: #6 → #9 → #10")).toBeVisible();
  await expect(page.locator(".edge.chain")).toHaveCount(2);
  await page.getByRole("button", { name: "Copy as Mermaid" }).click();
  await expect
    .poll(() => page.evaluate(() => navigator.clipboard.readText()))
    .toMatch(/^graph TD\n.*Map where stock/);
  await page.keyboard.press("2");
  await expect(cards(page, "api")).toHaveText([/#2 /, /#4 /, /#6 /]);
});

test("a focus chain is a board too", async ({ page, serve }) => {
  await serve(["--demo"]);
  await open(page, "Move checkout to the new payments API.");
  await expect(cards(page, "Completed")).toHaveCount(5);
});

test("the keyboard's place survives a card's move, and markup, a cycle and a broken file are harmless", async ({
  page,
  home,
  serve,
}) => {
  const claude = new Claude(home)
    .prompt("Plan")
    .create("<img src=x onerror=alert(1)>")
    .create("Second")
    .create("Third");
  claude.update("2", { addBlockedBy: ["3"] }).update("3", { addBlockedBy: ["2"] });
  await serve();
  await open(page, "Plan");
  await expect(page.getByText("#2, #3 wait for each other")).toBeVisible();
  await page.keyboard.press("j");
  await expect(cards(page, "Available")).toBeFocused();
  claude.update("1", { status: "in_progress" });
  await expect(cards(page, "In progress")).toBeFocused();
  await page.keyboard.press("Enter");
  await expect(page.getByRole("complementary").getByRole("heading").first()).toHaveText(
    "<img src=x onerror=alert(1)>",
  );
  await page.keyboard.press("Escape");
  await expect(page.getByRole("complementary")).toBeHidden();

  writeFileSync(join(claude.list, "1.json"), '{"id": "1", "sub');
  await expect(page.getByRole("list", { name: "Problems" })).toContainText(/1\.json\s+Is cut short/);
  await expect(cards(page, "In progress")).toHaveCount(1);

  await page.getByRole("button", { name: "Forget this list" }).click();
  await page.getByRole("button", { name: "Forget it" }).click();
  await expect(page.getByRole("heading", { name: "No tasks yet" })).toBeVisible();
});

test("an empty board turns the task tools on, and Settings installs and removes hooks, each shown first", async ({
  page,
  home,
  serve,
}) => {
  const file = join(home.path, ".claude/settings.json");
  const settings = () => JSON.parse(readFileSync(file, "utf8"));
  const agree = async (action: string, shown: string) => {
    await page.getByRole("button", { name: action }).click();
    await expect(page.getByRole("dialog")).toContainText(shown);
    await page.getByRole("button", { name: "Make this change" }).click();
  };
  await serve();
  await page.getByRole("link", { name: /^Boards/ }).click();
  await page.getByRole("button", { name: "Turn on the task tools" }).click();
  await page.getByRole("button", { name: "Cancel" }).click();
  expect(existsSync(file)).toBe(false);
  await agree("Turn on the task tools", "CLAUDE_CODE_ENABLE_TODO_TOOLS");
  await expect(page.getByText("task tools are turned on")).toBeVisible();

  await page.getByRole("link", { name: "Settings" }).click();
  await agree("Install hooks", "PostToolUse");
  await expect(page.getByText("Hooks: installed")).toBeVisible();
  expect(Object.keys(settings())).toEqual(["env", "hooks"]);
  await agree("Remove hooks", "PostToolUse");
  await expect(page.getByText("Hooks: not installed")).toBeVisible();
  expect(settings()).toEqual({ env: { CLAUDE_CODE_ENABLE_TODO_TOOLS: "1" } });
});
