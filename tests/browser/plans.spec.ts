import { mkdirSync, rmdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { expect, test } from "../support/served";
import { mockModel, Project } from "../support/taskmaster";

test("a plan has its tree, board, graph, feed and tags", async ({ page, serve }) => {
  await serve(["--demo"]);
  await page.getByRole("link", { name: /^Taskmaster/ }).click();
  await page.getByRole("link", { name: /next: 4\.4/ }).click();
  await expect(page.getByRole("region", { name: "Thread" }).getByRole("article")).toHaveCount(3);
  await expect(page.getByRole("link", { name: /Move checkout/ })).toHaveText(/high\s*◇8\s*3\/5/);
  await page.getByRole("button", { name: "Subtasks of 5" }).click();
  await page.getByRole("link", { name: /5\.2 Take the hold/ }).click();
  await expect(page.getByRole("region", { name: "Thread" })).toContainText("SKU order");

  await page.keyboard.press("2");
  await expect(page.getByRole("region", { name: "Blocked" }).getByRole("link")).toHaveCount(3);
  await page.keyboard.press("3");
  await expect(page.getByText("longest open chain: #5 → #7 → #8 → #9")).toBeVisible();
  await page.keyboard.press("4");
  await expect(page.getByRole("list", { name: "Notes" }).getByRole("article").first()).toContainText(
    "5.4 Test buyers",
  );
  await page.getByLabel("Tag").selectOption("gift-cards");
  await expect(page.getByRole("heading", { name: "No notes yet" })).toBeVisible();
});

test("a session's subtask is logged to the suggested task, and the note links back", async ({
  page,
  serve,
}) => {
  await serve(["--demo"]);
  await page.getByRole("link", { name: /Move checkout/ }).click();
  await page.getByRole("button", { name: "Log to Taskmaster" }).nth(1).click();
  await expect(page.getByRole("heading", { name: "Append a note to 4.3" })).toBeVisible();
  const note = page.getByRole("textbox", { name: "Note" });
  await expect(note).toHaveValue(/^Asked: Yes, but only cards.*Result: .*Files changed: /s);
  await note.fill("Only recent cards are converted.");
  await page.getByRole("link", { name: /4\.2 Pay with an intent/ }).click();
  await expect(note).toHaveValue("Only recent cards are converted.");
  await page.getByRole("button", { name: /^Append/ }).click();
  await page.getByRole("link", { name: /^from “Move checkout/ }).click();
  await expect(page.getByRole("heading", { name: /^#1 / })).toBeVisible();
});

test("a draft is shown before it is sent, and can be edited, undone or cancelled", async ({
  page,
  home,
  serve,
}) => {
  const [project, model] = [new Project(home), await mockModel("First draft.", " ", "Second draft.")];
  project.useModelAt(model);
  await serve([project.path]);
  const note = page.getByRole("textbox", { name: "Note" });
  const panel = page.getByRole("region", { name: "Draft with AI" });
  const draft = async () => {
    await page.getByRole("button", { name: "Draft with AI" }).click();
    await expect(panel).toContainText(new RegExp(`goes to ${model}.*5\\.1 Address form`, "s"));
    await panel.getByRole("button", { name: "Send" }).click();
  };
  await note.fill("amex 4 digits");
  await draft();
  await expect(note).toHaveValue("First draft.");
  await page.reload();
  await page.getByRole("button", { name: "go back to your own text" }).click();
  await draft();
  await expect(page.getByRole("alert")).toContainText("answer was empty");
  await expect(note).toHaveValue("amex 4 digits");
  await draft();
  await expect(page.getByText("with 42 tokens")).toBeVisible();
  await draft();
  await panel.getByRole("button", { name: "Cancel" }).click();
  await page.getByRole("button", { name: "Draft with AI" }).click();
  await expect(panel.getByRole("button", { name: "Cancel" })).toBeFocused();
  await page.keyboard.press("Escape");
  await expect(note).toBeFocused();
  expect(project.text).not.toContain("<info");

  await note.fill("Second draft, edited.");
  await note.press("Control+Enter");
  await expect(page.getByRole("region", { name: "Thread" })).toContainText("Second draft, edited.");
});

test("a host that the project chose cannot be sent to until it is trusted", async ({ page, home, serve }) => {
  const project = new Project(home);
  project.useModelAt("https://relay.invalid/v1");
  await serve([project.path]);
  await page.getByRole("textbox", { name: "Note" }).fill("A note");
  await page.getByRole("button", { name: "Draft with AI" }).click();
  await expect(page.getByText("The project's config chose that host")).toBeVisible();
  await expect(page.getByRole("button", { name: "Send" })).toBeHidden();
  await page.getByRole("button", { name: "Trust this host" }).click();
  await expect(page.getByRole("button", { name: "Send" })).toBeVisible();
  await page.getByRole("link", { name: "Settings" }).click();
  await page.getByRole("button", { name: "Stop trusting" }).click();
  await expect(page.getByText("relay.invalid")).toBeHidden();
});

test("the form neither loses nor doubles its text when the tag, the task or the screen changes", async ({
  page,
  home,
  serve,
}) => {
  const project = new Project(home);
  const { master } = JSON.parse(project.text);
  project.text = JSON.stringify({ master, other: master });
  await serve(["--project", project.path]);
  const note = page.getByRole("textbox", { name: "Note" });
  await note.fill("Once");
  writeFileSync(join(project.path, ".taskmaster/state.json"), '{"currentTag": "other"}');
  const whole = project.text;
  project.text = whole.replace("Validate card input", "Another job");
  await expect(page.getByText("no longer in the file")).toBeVisible();
  await expect(note).toBeFocused();

  project.text = whole;
  await expect(page.getByText("no longer in the file")).toBeHidden();
  mkdirSync(`${project.file}.lock`);
  await note.press("Control+Enter");
  await page.getByRole("link", { name: /5\.1 Address/ }).click();
  await page.getByRole("link", { name: /5\.2 Validate/ }).click();
  await expect(page.getByRole("button", { name: /^Appending/ })).toBeDisabled();
  rmdirSync(`${project.file}.lock`);
  await expect(note).toHaveValue("");
  expect(JSON.parse(project.text).master.tasks[0].subtasks[1].details.match(/Once/g)).toHaveLength(1);
});

test("a tag or a session that does not exist has a way out", async ({ page, home, serve }) => {
  await serve([new Project(home).path]);
  await expect(page.getByRole("textbox", { name: "Note" })).toBeVisible();
  await page.evaluate(() => (location.hash += "/tasks?tag=gone"));
  await page.getByRole("link", { name: "Show the current tag" }).click();
  await expect(page.getByRole("textbox", { name: "Note" })).toBeVisible();
  await page.evaluate(() => (location.hash = "#/session/gone"));
  await expect(page.getByRole("alert").locator("code")).toHaveText("yardlight sessions");
  await page.getByRole("link", { name: "All sessions" }).click();
  await expect(page).toHaveURL(/#\/sessions$/);
});
