import { closeSync, copyFileSync, openSync, rmSync, writeSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";

import { Claude } from "../support/claude";
import { Task } from "../support/home";
import { expect, test } from "../support/served";

test("a session whose files go keeps its messages", async ({ page, home, serve }) => {
  const folder = home.copy("two-prompts");
  await serve([folder]);
  await expect(page.getByRole("heading", { level: 1 })).toContainText("Celsius");
  rmSync(folder, { recursive: true });
  await expect(page.getByText("files gone")).toBeVisible();
  await page.getByRole("link", { name: "Now do the same in JavaScript" }).click();
  await expect(page.getByRole("list", { name: "Messages" })).toContainText("Added convert.js.");
  await expect(page.locator("header")).toContainText(/\d+ kB stored/);
});

test("a new prompt is all that is fetched of a long session, and a rewind still shows", async ({
  page,
  home,
  serve,
}) => {
  const task = new Task(`${home.clineTasks}/1`);
  for (let number = 0; number < 50; number++) task.prompt(`Job ${number}`).steps(1).complete("Done");
  const [log, history] = [task.log.length, task.history.length];
  await serve([task.save().folder]);
  await expect(page.getByRole("link", { name: "Subtasks 50" })).toBeVisible();

  const sizes: number[] = [];
  page.on("response", async (response) => {
    if (response.url().endsWith("/session_since")) sizes.push((await response.json()).subtasks.length);
  });
  task.prompt("One more").call("Look.", "read_file", { path: "new.ts" }, "").save();
  await expect(page.getByRole("link", { name: "Subtasks 51" })).toBeVisible();
  await expect(page.getByRole("link", { name: "2 files" })).toBeVisible();
  expect(Math.max(...sizes)).toBe(1);

  [task.log.length, task.history.length] = [log, history];
  task.save();
  await page.getByRole("article").first().hover();
  await page.mouse.wheel(0, 50_000);
  await expect(page.getByRole("article").filter({ hasText: "One more" })).toContainText("Undone");
  await expect(page.getByRole("link", { name: "Subtasks 51" })).toBeVisible();
});

test("a session of many pages of subtasks opens at any of them", async ({ page, home, serve }) => {
  const claude = new Claude(home);
  for (let number = 0; number < 1100; number++) claude.prompt(`Job ${number}`);
  const server = await serve();
  await page.goto(`${server.url}#/session/1111/subtasks?subtask=1050`);
  await expect(page.getByRole("link", { name: "Job 1050", exact: true })).toBeFocused();
  await expect(page.getByRole("group", { name: "Timeline" }).getByRole("button")).toHaveCount(1100);
});

test("a slow rewrite shows no wrong count, and leaves the reader in place", async ({ page, home, serve }) => {
  const task = new Task(`${home.clineTasks}/1`);
  for (let number = 0; number < 20; number++) task.prompt(`Job ${number}`).steps(2).complete("Done");
  await serve([task.save().folder]);
  await page.getByRole("link", { name: "Job 3", exact: true }).click();
  const read = page.getByRole("list", { name: "Messages" }).getByText("Job 3", { exact: true });
  await expect(read).toBeInViewport();
  await pause(300);
  const [place, header] = [await read.boundingBox(), page.locator("header.screen-header")];

  task.prompt("One more");
  // The writer keeps its own pace, however slowly the browser answers.
  let isWriting = true;
  const writing = (async () => {
    for (const [name, items] of [
      ["ui_messages.json", task.log],
      ["api_conversation_history.json", task.history],
    ] as const) {
      const [file, text] = [openSync(join(task.folder, name), "w"), JSON.stringify(items)];
      for (let quarter = 0; quarter < 4; quarter++) {
        await pause(100);
        writeSync(file, text.slice((text.length * quarter) / 4, (text.length * (quarter + 1)) / 4));
      }
      closeSync(file);
    }
    isWriting = false;
  })();
  while (isWriting) {
    expect(await header.innerText()).toMatch(/^(?![^]*(problem|approximate))[^]*Subtasks 2[01]/);
    expect(await read.boundingBox()).toEqual(place);
    await pause(50);
  }
  await writing;
  await expect(header).toContainText("Subtasks 21");
  expect(await read.boundingBox()).toEqual(place);
});

test("a fork marks the prompts that it copied", async ({ page, home, serve }) => {
  const claude = new Claude(home).prompt("Sort the seeds");
  const fork = claude.transcript.replace("11111111", "22222222");
  copyFileSync(claude.transcript, fork);
  claude.transcript = fork;
  claude.prompt("Now the bulbs");
  const server = await serve();
  await page.goto(`${server.url}#/session/2222`);
  await expect(page.getByRole("article")).toHaveText([
    /copied.*Sort the seeds/,
    /^(?!.*copied).*Now the bulbs/,
  ]);
});

test("Settings shows the room that history takes, and limits it after asking", async ({
  page,
  home,
  serve,
}) => {
  new Task(`${home.clineTasks}/1`).prompt(`Use ghp_${"a1B2".repeat(9)} to push`).save();
  new Task(`${home.clineTasks}/2`, Date.now() - 100 * 86_400_000).prompt("Long ago").save();
  await serve();
  await page.getByRole("link", { name: "Settings" }).click();
  const [sizes, keep] = [
    page.getByRole("list", { name: "Size by project" }),
    page.getByLabel("Keep sessions", { exact: true }),
  ];
  await expect(sizes).toContainText(/2 sessions\s+1 kB/);
  await keep.selectOption("30 days");
  await page.getByRole("button", { name: "Cancel" }).click();
  await expect(keep).toHaveValue("");
  await keep.selectOption("30 days");
  await page.getByRole("button", { name: "Delete older sessions" }).click();
  await expect(sizes).toContainText("1 session");
  await expect(keep).toHaveValue("30");
  await keep.selectOption("Forever");
  await expect(sizes).toContainText("2 sessions");

  await page.keyboard.press("Escape");
  await page.keyboard.press("s");
  await expect(page.getByText("Use [masked] to push")).toBeVisible();
  await page.getByRole("link", { name: "Settings" }).click();
  await page.getByLabel("Mask credentials").uncheck();
  await page.goBack();
  await expect(page.getByText("Use ghp_a1B2")).toBeVisible();
});
