import { readFileSync } from "node:fs";
import { join } from "node:path";

import type { Page } from "@playwright/test";

import { Task } from "../support/home";
import { expect, test } from "../support/served";

const tab = (page: Page, name: string) =>
  page.getByRole("navigation", { name: "Session" }).getByRole("link", { name });
const list = (page: Page, name: string) => page.getByRole("list", { name, exact: true });
const prompt = (page: Page, name: string) => list(page, "Messages").getByRole("heading", { name });

test.describe("the demo's first session", () => {
  test.beforeEach(async ({ page, serve }) => {
    await serve(["--demo"]);
    await page.getByRole("link", { name: /Move checkout/ }).click();
    await expect(list(page, "Subtasks")).toBeVisible();
  });

  test("has its chips, a strip to scale with gaps folded, and cards", async ({ page }) => {
    await expect(page.locator("header .chip")).toHaveText([
      "19m active",
      "50 messages",
      "5 subtasks",
      "25 tool calls",
      "10 thoughts",
      "8 files",
      "$0.77",
    ]);
    const strip = page.getByRole("group", { name: "Timeline" });
    await expect(strip).toContainText(/#0 · 6m.*#1 · 2m\s*⋯ 34m\s*#2 · 5m/s);
    const [first, second] = await strip
      .getByRole("button")
      .evaluateAll((bars) => bars.map((bar) => bar.clientWidth));
    expect(first / second).toBeGreaterThan(2.5);
    await expect(list(page, "Subtasks").getByRole("article").nth(1)).toContainText(
      /Answer.*messages 16–23.*\$0\.07.*Yes, but only cards.*Done: Checkout uses.*replace_in_file ×2/s,
    );
  });

  test("opens a card at its messages, and keys step through subtasks and back", async ({ page }) => {
    await page.keyboard.press("j");
    await page.keyboard.press("j");
    await expect(page.getByRole("link", { name: /^Yes, but only/ })).toBeFocused();
    await page.keyboard.press("Enter");
    await expect(prompt(page, "#1 Answer messages 16–23")).toBeInViewport();
    for (const [key, name] of [
      ["n", "#2 Follow-up"],
      ["n", "#3 Steer"],
      ["n", "#4 Follow-up"],
      ["p", "#3 Steer"],
    ]) {
      await page.keyboard.press(key);
      await expect(prompt(page, name)).toBeInViewport();
      await expect(page.getByRole("toolbar")).toContainText(name);
    }
    await page.goBack();
    await expect(list(page, "Subtasks")).toBeVisible();
    await page.goForward();
    await expect(prompt(page, "#3 Steer")).toBeInViewport();
  });

  test("shows images, diffs, highlighted code and folded results", async ({ page }) => {
    await page.getByRole("link", { name: /^Staging recorded/ }).click();
    await expect(page.getByRole("img", { name: "Attachment" })).toHaveJSProperty("naturalWidth", 360);
    const diff = page.getByRole("group", { name: "Changes to migrations/0042_webhook_events.sql" });
    await expect(diff.locator(".added .hljs-keyword").first()).toHaveText(/create/);
    const failed = page.locator("[data-tool=replace_in_file]").filter({ hasText: "failed" });
    await expect(failed).not.toContainText("The tool execution failed");
    await failed.getByRole("button").click();
    await expect(failed).toContainText("The tool execution failed");
  });

  test("has tools, thinking, files, an environment and a focus chain", async ({ page }) => {
    await tab(page, "Tools").click();
    await page.getByRole("button", { name: "read_file ×2" }).click();
    await expect(page.locator("[data-tool]")).toHaveText([
      /src\/checkout\/service\.ts/,
      /src\/webhooks\/payments\.ts/,
    ]);

    await page.keyboard.press("4");
    await expect(list(page, "Thinking").getByRole("article").first()).toContainText(
      "Before changing anything",
    );
    await list(page, "Thinking").getByRole("link", { name: "25", exact: true }).click();
    await expect(page.getByText("Both rows are the same event")).toBeInViewport();

    await tab(page, "Files").click();
    await page.getByRole("button", { name: /repository\.ts src\/cards.*\+13/ }).click();
    await page.keyboard.press("n");
    await page.locator(".hunk:focus").press("Enter");
    await expect(page.getByRole("group", { name: "Changes to src/cards/repository.ts" })).toBeInViewport();

    await tab(page, "Environment").click();
    await expect(page.getByText("claude-sonnet-4-6 · anthropic · act mode")).toBeVisible();

    await tab(page, "Focus chain 5/7").click();
    await expect(list(page, "Checklist").getByRole("img", { name: "Done" })).toHaveCount(5);
    await expect(list(page, "History").getByRole("listitem").last()).toContainText(
      /#3.*Ignore duplicate webhook events.*5\/7/s,
    );
  });

  test("exports itself and one subtask", async ({ page }) => {
    async function saved(format: string) {
      const download = page.waitForEvent("download");
      await page.getByRole("dialog").getByRole("button", { name: format }).click();
      return readFileSync(await (await download).path(), "utf8");
    }
    await page.keyboard.press("e");
    expect(await saved("Markdown")).toMatch(/^# Move checkout.*## 4\. Follow-up/s);
    await page.getByRole("button", { name: "Export subtask 1" }).click();
    expect(JSON.parse(await saved("JSON")).subtasks).toMatchObject([{ kind: "answer" }]);
  });
});

test("a parent and its children link to each other", async ({ page, serve }) => {
  await serve(["--demo"]);
  // The demo plays, so the whole list may be sorted anew under the pointer.
  await page.getByLabel("Filter sessions").fill("Update the docs");
  await expect(list(page, "Sessions").getByRole("link", { name: /Reserve stock/ })).toHaveCount(0);
  await page.getByRole("link", { name: /^Update the docs/ }).click();
  await expect(page.getByText("$0.42 with 2 child sessions")).toBeVisible();
  await page.getByRole("link", { name: "Redirect the old /v1 pages" }).click();
  await expect(page.getByText("Child of")).toContainText("Update the docs for API v2");
});

test("in 5,000 messages a card lands on its own, and growth moves nothing unless followed", async ({
  page,
  home,
  serve,
}) => {
  const task = new Task(join(home.clineTasks, "long"), Date.now() - 86_400_000);
  for (const part of ["one", "two", "three", "four", "five"])
    task.prompt(`Part ${part}`).steps(500, part).complete("Done.");
  await serve([task.save().folder]);
  await page.getByRole("link", { name: "Part four" }).click();
  await expect(prompt(page, "#3 Follow-up messages 3006–4007")).toBeInViewport();
  const row = page.getByText("four 2.", { exact: true });
  await expect(row).toBeInViewport();
  expect(await list(page, "Messages").getByRole("article").count()).toBeLessThan(60);
  const place = await row.boundingBox();

  task.prompt("Part six").steps(2, "six").save();
  await expect(page.getByRole("button", { name: "Follow" })).toContainText("3 new");
  expect(await row.boundingBox()).toEqual(place);

  await page.keyboard.press("f");
  await expect(page.getByText("six 1.")).toBeInViewport();
  task.steps(20, "later").save();
  await expect(page.getByText("later 19.")).toBeInViewport();
});

test("work that a restore took back stays, and Follow keeps to the work that goes on", async ({
  page,
  home,
  serve,
}) => {
  const task = new Task(join(home.clineTasks, "restored")).prompt("Mend the gate").steps(2, "first");
  const [log, history] = [task.log.length, task.history.length];
  await serve([task.steps(40, "astray").save().folder]);
  await expect(page.getByRole("link", { name: "Mend the gate" }).first()).toBeVisible();
  [task.log.length, task.history.length] = [log, history];
  task.save();
  await page.getByRole("link", { name: "(the rest of the subtask above)" }).click();
  await expect(page.getByRole("toolbar", { name: "Current subtask" })).toContainText("undone");

  await page.keyboard.press("f");
  task.steps(30, "again").save();
  await expect(page.getByText("again 29.")).toBeInViewport();
});

test("markup in agent text stays text and fetches nothing", async ({ page, home, serve }) => {
  const markup =
    '<img src=x onerror="document.title=1"> ![p](http://127.0.0.1:1/p.png) [go](javascript:alert(1))';
  const task = new Task(join(home.clineTasks, "markup"))
    .prompt(markup)
    .call(markup, "write_to_file", { path: "a.html", content: markup }, markup);
  const requests: string[] = [];
  page.on("request", (request) => requests.push(request.url()));
  await serve([task.complete(markup).save().folder]);
  await tab(page, "Messages").click();
  await page.getByRole("button", { name: "write_to_file" }).click();
  await expect(list(page, "Messages").getByText("onerror")).toHaveCount(5);
  await expect(page.getByRole("main").locator("img, [href^=javascript]")).toHaveCount(0);
  expect(requests.filter((url) => /\/(x|p\.png)$/.test(url))).toEqual([]);
});

test("an unknown session is an error, and ? lists the keys", async ({ page, serve }) => {
  const { url } = await serve();
  await page.goto(`${new URL(url).origin}/#/session/nobody`);
  await expect(page.getByRole("alert")).toContainText('No session has the id "nobody"');
  await page.keyboard.press("?");
  await expect(page.getByRole("dialog")).toContainText("Next and previous subtask");
  await page.keyboard.press("Escape");
  await expect(page.getByRole("dialog")).toHaveCount(0);
});
