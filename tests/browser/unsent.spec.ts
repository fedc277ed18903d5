import { EventEmitter, once } from "node:events";
import { mkdirSync, rmdirSync } from "node:fs";

import type { Page } from "@playwright/test";

import { expect, test } from "../support/served";
import { mockModel, Project } from "../support/taskmaster";

const [MAC, WINDOWS, LINUX] = ["Compile for macOS", "Compile for Windows", "Compile for Linux"];
const form = (page: Page) => page.getByRole("textbox", { name: "Note" });
const row = (page: Page, title: string) =>
  page.getByRole("list", { name: "Tasks" }).getByRole("link", { name: title });
const pick = (page: Page, title: string) =>
  page.getByRole("dialog").getByRole("button", { name: title }).click();

test("unsent text follows its task through a renumbering, and the tree marks it", async ({
  page,
  home,
  serve,
}) => {
  const project = new Project(home);
  project.setSubtasks(MAC, WINDOWS, LINUX);
  await serve([project.path]);
  await row(page, WINDOWS).click();
  await form(page).fill("Needs the SDK");
  project.setSubtasks(WINDOWS, LINUX);
  await expect(page.getByRole("heading", { name: "Append a note to 5.1" })).toBeVisible();
  await expect(form(page)).toBeFocused();
  await row(page, LINUX).click();
  await expect(form(page)).toHaveValue("");
  await expect(row(page, WINDOWS).getByRole("img", { name: "Has unsent text" })).toBeVisible();

  project.setSubtasks(LINUX, MAC, WINDOWS);
  await page.reload();
  await row(page, WINDOWS).click();
  await form(page).press("Control+Enter");
  await expect(form(page)).toHaveValue("");
  expect([LINUX, MAC, WINDOWS].map((title) => project.detailsOf(title).includes("SDK"))).toEqual([
    false,
    false,
    true,
  ]);
});

test("of two tasks with one title, the text stays with its own", async ({ page, home, serve }) => {
  const project = new Project(home);
  project.setSubtasks("Build", "Test", "Test");
  await serve([project.path]);
  await row(page, "5.2 Test").click();
  await form(page).fill("For the first");
  project.setSubtasks("Test", "Test");
  await expect(page.getByRole("heading", { name: "Append a note to 5.1" })).toBeVisible();
  project.setSubtasks("Test");
  await expect(page.getByRole("region", { name: "Unsent text" })).toContainText("For the first");
});

test("text whose task or tag is gone waits for the person to choose another", async ({
  page,
  home,
  serve,
}) => {
  const project = new Project(home);
  project.setSubtasks(MAC, WINDOWS);
  await serve([project.path]);
  await form(page).fill("Sign it first");
  project.setSubtasks(WINDOWS);
  await expect(page.getByText("no longer in the file")).toBeVisible();
  await expect(page.getByRole("button", { name: /^Append/ })).toBeDisabled();
  await row(page, WINDOWS).click();
  await expect(form(page)).toHaveValue("");

  project.text = project.text.replace("master", "renamed");
  await page.reload();
  await expect(page.getByRole("region", { name: "Unsent text" })).toContainText(
    `Sign it first For 5.1 ${MAC}`,
  );
  await page.getByRole("button", { name: "Choose a task" }).click();
  await pick(page, "5 Checkout");
  await expect(form(page)).toHaveValue("Sign it first");
  await expect(page.getByRole("region", { name: "Unsent text" })).toBeHidden();
});

test("text that is typed while the server is down outlives a reload", async ({ page, home, serve }) => {
  const project = new Project(home);
  const server = await serve([project.path]);
  await form(page).fill("Before");
  await server.stop();
  await form(page).fill("Before, and after");
  await page.reload().catch(() => undefined);
  await expect.poll(() => page.url()).toContain("chrome-error:");
  await page.goto((await serve(["--port", new URL(server.url).port, project.path])).url);
  await expect(form(page)).toHaveValue("Before, and after");
});

test("appended text leaves a second tab, and a form that was reloaded meanwhile", async ({
  page,
  home,
  serve,
}) => {
  const project = new Project(home);
  const { url } = await serve([project.path]);
  await form(page).fill("Once");
  const second = await page.context().newPage();
  await second.goto(url);
  await expect(form(second)).toHaveValue("Once");
  mkdirSync(`${project.file}.lock`);
  await Promise.all([page.waitForRequest(/append_note/), form(page).press("Control+Enter")]);
  await page.reload();
  await expect(form(page)).toHaveValue("Once");
  rmdirSync(`${project.file}.lock`);
  for (const tab of [page, second]) await expect(form(tab)).toHaveValue("");
  expect(project.detailsOf("Validate card input")).toContain("Once");
});

test("text that the first release kept under an id is in that task's form", async ({ page, home, serve }) => {
  const project = new Project(home);
  const url = new URL((await serve([project.path])).url);
  const key = JSON.stringify({ project: project.path, tag: "master", id: "5.2" });
  await page.request.post(`${url.origin}/ui/call/keep_unsent_text`, {
    headers: { Authorization: `Bearer ${url.searchParams.get("token")}` },
    data: { key, text: JSON.stringify({ text: "A draft", typed: "My words" }) },
  });
  await page.reload();
  await expect(form(page)).toHaveValue("A draft");
  await page.getByRole("button", { name: "go back to your own text" }).click();
  await expect(form(page)).toHaveValue("My words");
});

test("no draft destroys an edit, and one goes on while another task is open", async ({
  page,
  home,
  serve,
}) => {
  const [project, model] = [new Project(home), new EventEmitter()];
  project.useModelAt(
    await mockModel(
      "First draft.",
      once(model, "answer").then(() => "Second draft."),
    ),
  );
  await serve([project.path]);
  const draft = async () => {
    await page.getByRole("button", { name: "Draft with AI" }).click();
    await page.getByRole("button", { name: "Send" }).click();
  };
  await form(page).fill("My words");
  await draft();
  await expect(form(page)).toHaveValue("First draft.");
  await form(page).fill("First draft, edited.");
  await draft();
  await row(page, "Address form").click();
  model.emit("answer");
  await expect(page.getByText("The draft for 5.2 is ready")).toBeVisible();
  await row(page, "Validate card").click();
  await expect(form(page)).toHaveValue("Second draft.");
  await form(page).fill("Second draft, edited.");
  await page.getByRole("button", { name: "go back to your own text" }).click();
  await expect(form(page)).toHaveValue("My words");
  const versions = page.getByRole("list", { name: "Earlier versions" }).getByRole("listitem");
  await expect(versions).toHaveText([/Second draft, edited/, /First draft, edited/]);
  await versions.last().getByRole("button").click();
  await expect(form(page)).toHaveValue("First draft, edited.");
});

test("an erased note is dismissed one at a time, and restored where the person says", async ({
  page,
  home,
  serve,
}) => {
  const project = new Project(home);
  project.setSubtasks(MAC, WINDOWS);
  await serve([project.path]);
  for (const text of ["Drop *.tmp and *.bak", "See __init__.py"]) {
    await form(page).fill(text);
    await form(page).press("Control+Enter");
    await expect(page.getByRole("region", { name: "Thread" })).toContainText(text);
    await expect(form(page)).toBeEditable();
  }
  project.setSubtasks(WINDOWS, LINUX);
  const dismiss = page.getByRole("region", { name: "Erased notes" }).getByRole("button", { name: "Dismiss" });
  await expect(dismiss).toHaveCount(2);
  await dismiss.first().click();
  await expect(dismiss).toHaveCount(1);
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });

  await page.getByRole("link", { name: "Notes" }).click();
  await page
    .getByRole("region", { name: "Dismissed notes" })
    .getByRole("button", { name: "Restore" })
    .click();
  await pick(page, LINUX);
  await expect(page.getByRole("region", { name: "Dismissed notes" })).toBeHidden();
  await expect(dismiss).toHaveCount(1);
  expect([WINDOWS, LINUX].map((title) => project.detailsOf(title).includes("*.tmp"))).toEqual([false, true]);
});
