import { Claude } from "../support/claude";
import { Task } from "../support/home";
import { expect, test } from "../support/served";
import { Project } from "../support/taskmaster";

test.use({ permissions: ["clipboard-read", "clipboard-write"] });

const statuses = ({ text }: Project) =>
  [...text.matchAll(/"status": "([^"]+)"/g)].map(([, status]) => status).join(" ");

test("a status is changed in the tree, by keyboard and on the board, and undone with its parent", async ({
  page,
  home,
  serve,
}) => {
  const project = new Project(home);
  const before = project.text;
  await serve([project.path]);
  await page.getByRole("button", { name: "Change the status of 5.2" }).click();
  await expect(page.getByRole("dialog")).toContainText(project.file);
  await page.getByRole("dialog").getByRole("button", { name: "done" }).dblclick();
  await expect(page.getByText(`5.2 is done, 5 is done in ${project.file}`)).toBeVisible();
  await page.keyboard.press("u");
  await expect.poll(() => project.text).toBe(before);

  await page.getByRole("link", { name: /Address form/ }).focus();
  await page.keyboard.type("c1");
  await expect.poll(() => statuses(project)).toBe("pending pending pending");
  await expect(page.getByRole("list", { name: "Tasks" })).toBeVisible();

  await page.getByRole("link", { name: "Board", exact: true }).click();
  await page
    .getByRole("region", { name: "Available" })
    .getByRole("button", { name: "Change the status of 5" })
    .click();
  project.text = project.text.replace("Checkout", "Another task");
  await page.keyboard.press("4");
  await expect(page.getByRole("alert")).toContainText("is now another task");
  await page.getByRole("link", { name: /Another task/ }).focus();
  await page.keyboard.press("d");
  await expect(page.getByRole("region", { name: "Completed" })).toContainText("Another task");
});

test("a task is handed out from Now, watched in the tree, and finished in one step", async ({
  page,
  home,
  serve,
}) => {
  const project = new Project(home);
  new Claude(home).prompt("Something else");
  await serve([project.path]);
  await page.getByRole("link", { name: /^Now/ }).click();
  await page.getByRole("button", { name: "Hand it out" }).click();
  await page.getByRole("button", { name: "Copy and set in progress" }).click();
  await expect(page.getByRole("region", { name: "Ready to hand out" })).toHaveCount(0);
  expect(statuses(project)).toBe("in-progress done in-progress");
  const copied = () => page.evaluate(() => navigator.clipboard.readText());
  await expect.poll(copied).toContain("Check the number.");
  const prompt = await copied();

  const agent = new Task(`${home.clineTasks}/1`, Date.now() - 30_000)
    .prompt(prompt)
    .ask("followup", "Amex too?")
    .save();
  await page
    .getByRole("region", { name: "Needs you" })
    .getByRole("link", { name: /task 5.2/ })
    .click();
  await page.getByRole("link", { name: "Task 5.2: Validate card input" }).click();
  await expect(page.getByRole("list", { name: "Tasks" })).toContainText("Cline needs you");
  await expect(page.getByRole("button", { name: /^Log result/ })).toHaveCount(0);

  agent.prompt("Yes").complete("Cards are checked.").save();
  await page.getByRole("button", { name: "Log result and mark done" }).dblclick();
  await expect(page.getByRole("region", { name: "Thread" })).toContainText("Result: Cards are checked.");
  expect([statuses(project), project.text.split("Cards are checked").length]).toEqual(["done done done", 2]);
  await expect(page.locator("main :focus")).toHaveCount(1);

  await page.getByRole("button", { name: "Remove the link" }).click();
  await expect(page.getByRole("list", { name: "Sessions on this task" })).toContainText("link removed");
});

test("the note and the status that follow a hand-out go to the task that was handed out", async ({
  page,
  serve,
}) => {
  await serve(["--demo"]);
  await page.getByRole("link", { name: /^Taskmaster/ }).click();
  await page
    .getByRole("main")
    .getByRole("link", { name: /shop-api/ })
    .click();
  await page.getByRole("button", { name: "Hand out 10" }).click();
  await page.getByRole("button", { name: "Copy and set in progress" }).click();
  await expect(page.getByRole("heading", { name: "Append a note to 10" })).toBeVisible();
  await expect(
    page.getByRole("status").filter({ hasText: /Copied the prompt.* 10 is in-progress/ }),
  ).toBeVisible();
  await page.keyboard.press("d");
  await expect(page.getByText(/^10 is done/)).toBeVisible();
});

test("a note's error goes once the file is mended, and its text stays", async ({ page, home, serve }) => {
  const project = new Project(home);
  const whole = project.text;
  await serve([project.path]);
  const form = page.getByRole("form", { name: "Append a note" });
  await form.getByRole("textbox").fill("Found it");
  project.text = whole.slice(0, 80);
  await expect(page.getByText(/shown as it last was/)).toBeVisible();
  await form.getByRole("button", { name: /^Append/ }).click();
  await expect(form.getByRole("alert")).toBeInViewport();
  project.text = whole;
  await expect(form.getByRole("alert")).toHaveCount(0);
  await expect(form.getByRole("textbox")).toHaveValue("Found it");
});
