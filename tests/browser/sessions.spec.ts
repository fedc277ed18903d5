import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import type { Page } from "@playwright/test";

import { Task } from "../support/home";
import { expect, test } from "../support/served";

const rows = (page: Page) => page.getByRole("list", { name: "Sessions" }).getByRole("link");

test("an empty home names the folders checked, and offers a demo that leaves no trace", async ({
  page,
  home,
  serve,
}) => {
  await serve();
  await expect(page.getByText(join(home.path, ".cline/data/tasks"))).toBeVisible();
  expect(page.url()).not.toContain("token");

  await page.getByRole("button", { name: "Try the demo" }).click();
  await expect(rows(page)).toContainText(["Reserve stock during checkout"]);
  await page.getByRole("button", { name: "Leave the demo" }).click();
  await expect(page.getByRole("heading", { name: "No sessions yet" })).toBeVisible();

  new Task(join(home.clineTasks, "first")).prompt("My very first task").save();
  await expect(rows(page)).toHaveText([/My very first task/]);
});

test("a row has the prompt, badge, project, agent, model, messages, cost and time", async ({
  page,
  serve,
}) => {
  await serve(["--demo"]);
  await expect(rows(page).filter({ hasText: "Move checkout" })).toHaveText(
    /payments API\.\s+×5\s+shop-api · Cline · claude-sonnet-4-6\s+50\s+msgs\s+\$0\.77\s+\dm ago/,
  );
  await expect(rows(page).filter({ hasText: "Update the docs" })).toContainText(/2 child sessions.*\$0\.42/s);
});

test("the list is sorted and filtered, and stays so after a visit to a session", async ({ page, serve }) => {
  await serve(["--demo"]);
  await page.getByLabel("Sort by").selectOption("Cost");
  await expect(rows(page).first()).toContainText("Reserve stock during checkout");
  await page.getByLabel("Reverse the order").click();
  await expect(rows(page).first()).toContainText("$0.02");
  await page.getByLabel("Agent").selectOption("Kilo Code");
  await expect(rows(page)).toHaveCount(2);
  await expect(rows(page).filter({ hasText: "Reject journal entries" })).toBeVisible();

  await page.getByRole("link", { name: /^shop-api/ }).click();
  await page.getByRole("link", { name: "All 3 sessions" }).click();
  await expect(rows(page)).toHaveCount(3);
  await page.keyboard.press("/");
  await page.keyboard.type("webhook");
  await expect(rows(page)).toHaveText([/Move checkout/]);
  await page.keyboard.press("Enter");
  await expect(rows(page)).toBeFocused();
  await page.keyboard.press("Enter");
  await expect(page.getByRole("heading", { level: 1 })).toContainText("Move checkout");
  await page.keyboard.press("Escape");
  await expect(page.getByLabel("Filter sessions")).toHaveValue("webhook");

  await page.getByLabel("Filter sessions").fill("no such words");
  await expect(page.getByRole("heading", { name: "No session matches" })).toBeVisible();
});

test("a long list is virtual, and holds its place and focus when a session comes in", async ({
  page,
  home,
  serve,
}) => {
  for (let n = 0; n < 400; n++)
    new Task(join(home.clineTasks, `t${n}`), 1_767_000_000_000 - n * 60_000).prompt(`Task ${n}.`).save();
  await serve();
  await expect(page.getByRole("link", { name: "Sessions 400" })).toBeVisible();
  await page.getByRole("list", { name: "Sessions" }).evaluate((list) => (list.scrollTop = 58 * 250));
  const row = rows(page).filter({ hasText: "Task 253." });
  await row.focus();
  expect(await rows(page).count()).toBeLessThan(50);
  const place = await row.boundingBox();

  new Task(join(home.clineTasks, "new")).prompt("The newest").save();
  await expect(page.getByRole("link", { name: "Sessions 401" })).toBeVisible();
  await expect(page.locator('[data-index="254"]')).toContainText("Task 253.");
  await expect.poll(() => row.boundingBox()).toEqual(place);
  await expect(row).toBeFocused();

  await page.keyboard.press("j");
  await expect(rows(page).filter({ hasText: "Task 254." })).toBeFocused();
  await page.keyboard.press("Enter");
  await expect(page.getByRole("heading", { name: "Task 254." })).toBeVisible();
  await page.goBack();
  await expect.poll(() => row.boundingBox()).toEqual(place);
});

test("a folder is added by its path, shows its problems in Settings, and is removed", async ({
  page,
  home,
  serve,
}) => {
  const backup = join(home.path, "backup");
  writeFileSync(join(home.copy("two-prompts", backup), "ui_messages.json"), "");
  home.copy("native-tools", backup);
  mkdirSync(join(home.path, "photos"));
  await serve();

  await page.getByRole("navigation").getByRole("button", { name: "Open folder…" }).click();
  await page.getByLabel("Path").fill("~/photos");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("alert")).toContainText("Expected a Cline, Roo Code or Kilo Code task folder");
  await page.getByLabel("Path").fill(backup);
  await page.keyboard.press("Enter");
  await expect(rows(page).filter({ hasText: "Celsius" })).toContainText(/approximate\s+1 problem/);

  await page.getByRole("link", { name: "Settings" }).click();
  const folder = page.getByRole("listitem").filter({ hasText: "Added by you" });
  await expect(folder).toContainText(/2 sessions.*two-prompts\/ui_messages\.json\s+Is empty\./s);
  await expect(
    page.getByRole("list", { name: "Folders" }).getByRole("listitem").filter({ hasText: "not there" }),
  ).toHaveCount(0);
  await page.getByText("Where Yardlight also looks").click();
  await expect(page.getByText(join(home.path, ".claude/projects"))).toBeVisible();
  await folder.getByRole("button", { name: "Remove" }).click();
  await page.getByRole("button", { name: "Remove folder" }).click();
  await expect(folder).toHaveCount(0);
  await expect(page.getByText(join(home.path, ".claude/projects"))).toBeVisible();
  await expect(page.getByRole("link", { name: "Sessions 0" })).toBeVisible();
  expect(existsSync(join(backup, "native-tools"))).toBe(true);
});

test("a chosen token is asked for, and a lost server is shown and found again", async ({
  page,
  home,
  serve,
}) => {
  const env = { YARDLIGHT_TOKEN: "open-sesame" };
  const server = await serve([], env);
  await page.getByLabel("Token").fill("wrong");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("alert")).toContainText("refused the last token");
  await page.getByLabel("Token").fill("http://127.0.0.1:1/?token=open-sesame#/now");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("heading", { name: "No sessions yet" })).toBeVisible();

  await server.stop();
  await expect(page.getByText("Not connected")).toBeVisible();
  home.copy("two-prompts");
  await serve(["--port", new URL(server.url).port], env);
  await expect(rows(page)).toHaveText([/Celsius/]);
});

test("the theme follows the system until one is chosen", async ({ page, serve }) => {
  await serve();
  await page.emulateMedia({ colorScheme: "dark" });
  await expect(page.locator("html")).toHaveCSS("color-scheme", "dark");
  await page.getByRole("link", { name: "Settings" }).click();
  await page.getByRole("button", { name: "light" }).click();
  await page.reload();
  await expect(page.getByRole("heading", { name: "Settings" })).toBeVisible();
  await expect(page.locator("html")).toHaveCSS("color-scheme", "light");
});

test("a folder opened during the demo ends it, and is remembered", async ({ page, home, serve }) => {
  await serve(["--demo"]);
  await page.getByRole("navigation").getByRole("button", { name: "Open folder…" }).click();
  await page.getByLabel("Path").fill(home.copy("two-prompts", home.path));
  await page.keyboard.press("Enter");
  await expect(page.getByRole("heading", { level: 1 })).toContainText("Celsius");
  await expect(page.getByRole("link", { name: "Sessions 1", exact: true })).toBeVisible();
  await expect(page.getByRole("button", { name: "Leave the demo" })).toBeHidden();
});
