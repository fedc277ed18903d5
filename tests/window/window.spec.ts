import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

import { expect, test } from "../support/desktop";
import { Task } from "../support/home";

test("a dropped task opens, a card lands on its messages, and a follow-up appears live", async ({
  desktop,
  home,
}) => {
  const task = new Task(join(home.path, "from a friend ü", "1767261600000"));
  task
    .prompt("Tidy the parser")
    .steps(30, "Tidy")
    .complete("Tidied.")
    .prompt("Now add tests")
    .steps(30, "Test")
    .complete("Added.")
    .save();
  await desktop.launch();
  await expect.poll(() => desktop.texts("h2")).toContain("No sessions yet");

  await desktop.drop(task.folder);
  await expect.poll(() => desktop.texts("h1")).toEqual(["Tidy the parser"]);

  await desktop.click("Now add tests");
  const rows = () => desktop.texts("[aria-label=Messages] article");
  await expect.poll(async () => (await rows())[0]).toContain("#1 Follow-up messages 62–123 Now add tests");
  await expect.poll(async () => (await rows())[1]).toContain("Test 0.");

  await desktop.click("Subtasks 2");
  task.prompt("And a changelog entry").save();
  await expect
    .poll(() => desktop.texts("article .prompt"))
    .toEqual(["Tidy the parser", "Now add tests", "And a changelog entry"]);

  await desktop.launch();
  await desktop.click("Sessions");
  await expect
    .poll(() => desktop.texts("[data-session]"))
    .toEqual([expect.stringContaining("Tidy the parser ×3")]);
});

test("a dropped file opens its task, and anything else gets a message", async ({ desktop, home }) => {
  const photos = join(home.path, "photos");
  mkdirSync(photos);
  await desktop.launch();

  await desktop.drop(photos);
  await expect
    .poll(() => desktop.texts("[role=alert]"))
    .toEqual([expect.stringContaining(`No tasks found in ${photos}. Expected a Cline`)]);
  await desktop.drop(join(home.copy("index-plus-two", home.path), "ui_messages.json"));
  await expect.poll(() => desktop.texts("h1")).toEqual(["Clear out the old build folders"]);
});

test("an argument and the system's dialogs open and export", async ({ desktop, home }) => {
  await desktop.launch(home.copy("two-prompts", home.path));
  await expect.poll(() => desktop.texts("h1")).toEqual([expect.stringContaining("Celsius")]);

  const file = join(home.path, "saved.md");
  await desktop.click("Export");
  await desktop.click("Markdown");
  await desktop.answerDialog("Export", file);
  await expect.poll(() => desktop.texts(".toast")).toEqual([`Saved ${file}`]);
  expect(readFileSync(file, "utf8")).toContain("> Now do the same in JavaScript");

  await desktop.click("Open folder…");
  await desktop.answerDialog("Open a task folder, or a folder of them", home.copy("roo-family", home.path));
  await expect.poll(() => desktop.texts("[data-session]")).toHaveLength(5);
});
