import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { Claude } from "../support/claude";
import { Task } from "../support/home";
import { expect, test } from "../support/served";
import { Project } from "../support/taskmaster";

test("an opened task takes the focus, and keeps it after Esc in the note field", async ({
  page,
  home,
  serve,
}) => {
  await serve([new Project(home).path]);
  await page.getByRole("link", { name: /Address form/ }).click();
  const panel = page.getByRole("complementary", { name: "Task" });
  await expect(panel).toBeFocused();
  await page.getByRole("textbox", { name: "Note" }).press("Escape");
  await expect(panel).toBeFocused();
  await page.keyboard.press("j");
  await expect(page.getByRole("link", { name: /Validate card input/ }).first()).toBeFocused();
});

test("a restored row of Now takes the focus", async ({ page, home, serve }) => {
  new Task(`${home.clineTasks}/1`).prompt("Sort the mail").ask("followup", "Which?").save();
  await serve();
  await page.getByRole("link", { name: /^Now/ }).click();
  await page.getByRole("button", { name: "Dismiss" }).click();
  await page.getByRole("button", { name: "Show 1" }).click();
  await page.getByRole("button", { name: "Restore" }).click();
  await expect(page.getByRole("region", { name: "Needs you" }).getByRole("link").first()).toBeFocused();
});

test("PageUp ends Follow, and a state's banner does not move the text being read", async ({
  page,
  home,
  serve,
}) => {
  const task = new Task(`${home.clineTasks}/1`, Date.now() - 3 * 86_400_000);
  for (let number = 0; number < 30; number++) task.prompt(`Job ${number}`).complete("Done");
  task.save();
  await serve();
  await page.getByRole("link", { name: "Job 0" }).click();
  await page.getByRole("link", { name: "Messages", exact: true }).click();
  const follow = page.getByRole("button", { name: "Follow" });
  await follow.click();
  await expect(follow).toHaveAttribute("aria-pressed", "true");
  await page.keyboard.press("PageUp");
  await expect(follow).toHaveAttribute("aria-pressed", "false");

  const line = page.getByText("Job 28", { exact: true });
  await line.scrollIntoViewIfNeeded();
  await line.hover();
  const top = () => line.evaluate((element) => element.getBoundingClientRect().top);
  const before = await top();
  task.time = Date.now() - 20_000;
  task.prompt("One more").ask("followup", "Which one?").save();
  await expect(page.locator("header").getByText("Which one?")).toBeVisible();
  await expect.poll(async () => Math.abs((await top()) - before)).toBeLessThan(2);
});

test("an error goes once its cause has", async ({ page, home, serve }) => {
  new Claude(home).prompt("Go").say("Done.");
  const settings = join(home.path, ".claude/settings.json");
  mkdirSync(join(settings, ".."), { recursive: true });
  writeFileSync(settings, "{ oops");
  await serve();
  await page.getByRole("link", { name: /^Settings/ }).click();
  await expect(page.getByText(/is not valid JSON/)).toBeVisible();
  writeFileSync(settings, "{}");
  await expect(page.getByText(/is not valid JSON/)).toBeHidden();

  await page.getByRole("navigation").getByRole("button", { name: "Open folder…" }).click();
  const dialog = page.getByRole("dialog");
  await dialog.getByRole("textbox").fill(join(home.path, "nowhere"));
  await page.keyboard.press("Enter");
  await expect(dialog.getByRole("alert")).toContainText("nowhere");
  await dialog.getByRole("textbox").fill(new Project(home).path);
  await expect(dialog.getByRole("alert")).toBeHidden();
  await page.keyboard.press("Enter");
  await expect(page.getByRole("link", { name: /Address form/ })).toBeVisible();
  await page.getByRole("link", { name: /^Settings/ }).click();
  await expect(page.getByRole("list", { name: "Taskmaster projects" })).toContainText("code/shop");
});

test("at a phone's width, Now's rows have room for their words and nothing scrolls sideways", async ({
  page,
  serve,
}) => {
  await page.setViewportSize({ width: 360, height: 740 });
  await serve(["--demo"]);
  await page.getByRole("link", { name: /^Now/ }).click();
  const title = page.getByRole("region", { name: "Needs you" }).getByRole("link").first();
  expect((await title.boundingBox())?.width).toBeGreaterThan(150);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
});
