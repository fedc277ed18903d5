import { spawn } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";

import { Claude, SESSION } from "../support/claude";
import { stop, Task } from "../support/home";
import { expect, test } from "../support/served";
import { Project } from "../support/taskmaster";

/** Hours ahead of UTC, and never 0, for a zone in which it is about noon, so that no test meets midnight. */
const AHEAD = 12 - new Date().getUTCHours() || 1;
const timezoneId = `Etc/GMT${AHEAD > 0 ? "-" : "+"}${Math.abs(AHEAD)}`;

test.use({ timezoneId, firstScreen: "", permissions: ["clipboard-read", "clipboard-write"] });

test("a session moves through Now with the focus on it, and leaves once it is seen", async ({
  page,
  home,
  serve,
}) => {
  const group = (name: string) => page.getByRole("region", { name });
  const task = new Task(join(home.clineTasks, "1"), Date.now() - 30_000).prompt("Tidy the parser").save();
  new Claude(home).prompt("Add sign-in");
  await serve();
  await expect(group("Working").getByRole("listitem")).toHaveText([/Tidy the parser/, /Add sign-in/]);
  await page.keyboard.press("j");

  task.ask("followup", JSON.stringify({ question: "Tabs or spaces?" })).save();
  await expect(group("Needs you")).toContainText("Cline · asks: “Tabs or spaces?”");
  await expect(group("Needs you").getByRole("link")).toBeFocused();
  await expect(page.getByRole("link", { name: "Now Needs you 1" })).toBeVisible();

  await page.keyboard.press("x");
  await expect(group("Needs you")).toHaveText("Nobody needs you.");
  await page.keyboard.press("o");
  await page.getByRole("button", { name: "Copy the command to go back" }).click();
  await expect
    .poll(() => page.evaluate(() => navigator.clipboard.readText()))
    .toBe(`cd /work/app && claude --resume ${SESSION}`);
  await page.keyboard.press("u");
  await expect(group("Needs you")).toContainText("Tabs or spaces?");

  task.prompt("Spaces").complete("Tidied.").save();
  await group("Finished since you looked").getByRole("link", { name: "Tidied." }).click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Tidy the parser");
  await expect(page.locator("[data-standing]")).toHaveText(/Finished.*Tidied/s);
  await page.keyboard.press("Escape");
  await expect(page.getByRole("main")).toContainText("Today: 3 prompts · $0.02");
  await expect(group("Finished since you looked")).toHaveCount(0);
  await expect(group("Working").getByRole("link", { name: "Add sign-in" })).toBeFocused();
});

test("the demo plays by itself and takes an answer, and a project gathers its work", async ({
  page,
  serve,
}) => {
  await serve(["--demo"]);
  await expect(page.getByRole("region", { name: "Warnings" })).toContainText("src/checkout/service.ts");
  await expect(page.getByRole("region", { name: "Needs you" })).toContainText("A4 or Letter", {
    timeout: 30_000,
  });
  await page.getByRole("button", { name: "Answer…" }).click();
  await page.getByRole("radio", { name: "Letter" }).check();
  await page.getByRole("button", { name: "Answer", exact: true }).click();
  await expect(page.getByRole("region", { name: "Working" })).toContainText("Invoice PDF export");

  await page.getByRole("navigation", { name: "Main" }).getByRole("link", { name: "shop-api" }).click();
  for (const name of ["Now", "Boards", "Sessions"])
    await expect(page.getByRole("region", { name })).toContainText("Reserve stock");
  await expect(page.getByRole("region", { name: "Plan" })).toContainText("next: 4.4");
  const chart = page.getByRole("figure", { name: "Cost, estimated" });
  await expect(chart).toContainText(/\$2\.\d\d in 30 days/);
  await chart.getByRole("slider").press("ArrowLeft");
  await expect(chart).toContainText(/\$\d\.\d\d on /);
});

test("the palette finds a subtask, a task and a note as they are typed, and runs commands", async ({
  page,
  home,
  serve,
}) => {
  const task = new Task(join(home.clineTasks, "1")).prompt("Tidy").steps(30).complete("Tidied.");
  task.prompt("Rename <b>parseInvoiceHeader</b>").steps(30).save();
  new Claude(home).prompt("Add sign-in").create("Sign tokens", { description: "With a rotating secret" });
  const project = new Project(home);
  const stamp = "info added on 2026-01-02T10:00:00.000Z";
  project.text = project.text.replace(
    '"status": "done"',
    `"details": "<${stamp}>\\n修复登录页面\\n</${stamp}>"`,
  );
  await serve([project.path]);
  await expect(page.getByRole("link", { name: "Sessions 2" })).toBeVisible();
  const search = async (text: string) => {
    await expect(page.getByRole("dialog")).toHaveCount(0);
    await page.keyboard.press("Control+k");
    await page.getByRole("combobox", { name: "Search" }).pressSequentially(text);
  };
  const hits = page.getByRole("listbox").getByRole("option");

  await search("invoiceh");
  await expect(hits).toHaveText([/Rename <b>parseInvoiceHeader<\/b>/]);
  await expect(hits.locator("mark")).toHaveText(["InvoiceHeader"]);
  await page.getByRole("combobox", { name: "Agent" }).selectOption("Claude Code");
  await expect(page.getByRole("dialog")).toContainText("Nothing matches");
  await page.getByRole("combobox", { name: "Agent" }).selectOption("Cline");
  await hits.click();
  await expect(page.getByRole("toolbar", { name: "Current subtask" })).toContainText("#1");

  await search("rotating\n");
  await expect(page.getByRole("complementary")).toContainText("With a rotating secret");
  await search("登录\n");
  await expect(page.locator("article[aria-current]")).toContainText("修复登录页面");

  rmSync(task.folder, { recursive: true });
  await search("check fold\n");
  await expect(page.getByText(/^Checked 1 session/)).toBeVisible();
  await search("invoice");
  await expect(hits).toContainText(["removed"]);
  await page.keyboard.press("Enter");
  await expect(page.getByRole("toolbar", { name: "Current subtask" })).toContainText("#1");

  await search("> dark\n");
  await expect(page.locator("html")).toHaveAttribute("data-theme", "dark");
});

test("the whole request can be read, with what is hidden in it shown", async ({ page, home, serve }) => {
  const lines = Array.from({ length: 80 }, (_, line) => `echo ${line}`);
  new Claude(home).prompt("Tidy up").waitFor("Bash", { command: [...lines, "rm \u202eb.txt"].join("\n") });
  await serve();
  await page.getByRole("button", { name: "Read the whole request" }).dblclick();
  await expect(page.getByRole("dialog")).toContainText("in /work/app");
  await expect(page.getByRole("dialog")).toContainText("echo 79 rm ‹U+202E›b.txt");

  rmSync(join(home.path, ".claude/sessions/1.json"));
  await expect(page.getByRole("dialog")).toContainText("no longer open");
});

test("a request is answered only once it has been seen whole, and never in place of another", async ({
  page,
  home,
  serve,
}) => {
  const agent = spawn("sleep", ["120"], { env: home.env });
  const claude = new Claude(home).prompt("Tidy up");
  const ask = (name: string, input: object) => claude.ask(name, input, agent.pid ?? 0);
  const [dialog, button] = [
    page.getByRole("dialog"),
    (name: string) => page.getByRole("button", { name, exact: true }),
  ];
  await serve();
  const first = ask("Bash", { command: `${"echo fine\n".repeat(80)}rm -r src` });
  await button("Answer…").dblclick();
  await expect(dialog).toContainText("Scroll to its end");
  await expect(button("Allow")).toBeDisabled();
  await dialog.getByRole("group", { name: "The request" }).press("End");
  await button("Allow").dblclick();
  expect(await first).toEqual({ behavior: "allow" });

  const second = ask("Bash", { command: "make" });
  await expect(page.getByRole("region", { name: "Needs you" })).toContainText("make");
  await button("Answer…").click();
  await dialog.getByRole("textbox").fill("Not yet");
  const questions = [{ question: "Which paper?", options: [{ label: "A4" }, { label: "Letter" }] }];
  const third = ask("AskUserQuestion", { questions });
  await expect(dialog).toContainText("no longer open");
  await expect(dialog.getByRole("textbox")).toHaveValue("Not yet");
  await expect(button("Allow")).toBeDisabled();
  expect(await second).toBeNull();

  await page.keyboard.press("Escape");
  await page.getByRole("link", { name: "Which paper?" }).focus();
  await page.keyboard.press("a");
  await dialog.getByRole("radio", { name: "Letter" }).check();
  await button("Answer").click();
  expect((await third).updatedInput.answers).toEqual({ "Which paper?": "Letter" });
  rmSync(join(home.path, ".claude/sessions/1.json"));
  claude.say("Letter it is.");
  await expect(dialog).toHaveCount(0);
  await page.getByRole("link", { name: "Tidy up" }).click();
  await expect(page.getByRole("article")).toContainText(
    /Allowed over HTTP. The agent wanted to.*Chose “Letter” over HTTP/,
  );
  await stop(agent);
});

test("a project is muted and a session renamed", async ({ page, home, serve }) => {
  const claude = new Claude(home).prompt("ok do it");
  await serve();
  await page.getByRole("navigation", { name: "Main" }).getByRole("link", { name: /^app/ }).click();
  await page.getByRole("button", { name: "Mute" }).click();
  await expect(
    page.getByRole("navigation", { name: "Main" }).getByRole("img", { name: "Muted" }),
  ).toBeVisible();

  await page.getByRole("region", { name: "Sessions" }).getByRole("link").click();
  await page.getByRole("button", { name: "Rename" }).click();
  await page.keyboard.type("Sign-in");
  claude.prompt("And more");
  await expect(page.getByRole("link", { name: "Subtasks 2" })).toBeVisible();
  await page.keyboard.type(" page\n");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Sign-in page");
  await page.keyboard.press("F2");
  await page.keyboard.type("Never mind");
  await page.keyboard.press("Escape");
  await page.reload();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Sign-in page");
});

test.describe("in another zone than the server's", () => {
  test("days are the viewer's, and today is fetched again at midnight", async ({ page, home, serve }) => {
    new Claude(home).prompt("Add sign-in");
    await page.clock.install();
    const answers = page.waitForResponse("**/ui/call/now");
    await serve();
    expect(new Date((await (await answers).json()).today.day).getUTCHours()).toBe((24 - AHEAD) % 24);
    await expect(page.getByRole("main")).toContainText("1 prompt");

    const again = page.waitForRequest("**/ui/call/now");
    await page.clock.fastForward("24:00:00");
    await again;
  });
});
