import { Task } from "../support/home";
import { expect, test } from "../support/served";
import { Project } from "../support/taskmaster";

test("a double click dismisses one row of Now, which can be restored later", async ({
  page,
  home,
  serve,
}) => {
  for (const id of ["1", "2"])
    new Task(`${home.clineTasks}/${id}`).prompt(`Job ${id}`).ask("followup", "Which?").save();
  await serve();
  await page.getByRole("link", { name: /^Now/ }).click();
  const rows = page.getByRole("region", { name: "Needs you" }).getByRole("listitem");
  await expect(rows).toHaveCount(2);
  await rows.first().getByRole("button", { name: "Dismiss" }).click();
  await expect(rows).toHaveCount(1);
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await page.reload();
  const dismissed = page.getByRole("region", { name: "Seen or dismissed" });
  await dismissed.getByRole("button", { name: "Show 1" }).click();
  await dismissed.getByRole("button", { name: "Restore" }).click();
  await expect(rows).toHaveCount(2);
});

test("going back after Stop watching does not watch the project again", async ({ page, home, serve }) => {
  await serve([new Project(home).path]);
  await page.getByRole("button", { name: "Stop watching this project" }).click();
  await expect(page.getByText("No Taskmaster project yet")).toBeVisible();
  await page.goBack();
  await expect(page.getByRole("button", { name: "Watch again" })).toBeVisible();
  await page.goForward();
  await expect(page.getByText("No Taskmaster project yet")).toBeVisible();
  await page.goBack();
  await page.getByRole("button", { name: "Watch again" }).click();
  await expect(page.getByRole("button", { name: "Stop watching this project" })).toBeVisible();
});

test("a prompt reads as typed, and is logged to another project only by choice", async ({
  page,
  home,
  serve,
}) => {
  const prompt = "Move __init__.py, *.tmp and *.bak";
  new Task(`${home.clineTasks}/1`).prompt(prompt).save();
  await serve([new Project(home).path]);
  await page.getByRole("link", { name: /^Sessions/ }).click();
  await page.getByRole("link", { name: prompt }).click();
  await page.getByRole("article").getByRole("link", { name: prompt }).click();
  await expect(page.getByRole("article").first()).toContainText(prompt);
  await page.goBack();
  await page.getByRole("button", { name: "Log to Taskmaster" }).click();
  await page
    .getByRole("dialog", { name: /has no Taskmaster plan/ })
    .getByRole("button", { name: /shop/ })
    .click();
  await expect(page.getByRole("textbox", { name: "Note" })).toHaveValue(`Asked: ${prompt}`);
});

test("an open Export dialog keeps its subtask under Follow", async ({ page, home, serve }) => {
  const task = new Task(`${home.clineTasks}/1`).prompt("First").save();
  await serve([`${home.clineTasks}/1`]);
  await page.getByRole("link", { name: "Messages", exact: true }).click();
  await page.getByRole("button", { name: /^Follow/ }).click();
  await page.getByRole("button", { name: "Export subtask 0" }).click();
  for (let number = 0; number < 30; number++) task.prompt(`Later ${number}`);
  task.save();
  await expect(page.locator("[role=toolbar]")).toContainText("Later");
  const download = page.waitForEvent("download");
  await page
    .getByRole("dialog", { name: "Export subtask 0" })
    .getByRole("button", { name: /Markdown/ })
    .click();
  expect((await download).suggestedFilename()).toBe("first-subtask-0.md");
});

test("a list is not sorted anew while the pointer is on its way to a row", async ({ page, home, serve }) => {
  new Task(`${home.clineTasks}/1`).prompt("The older one").save();
  await serve();
  const rows = page.locator("[data-session]");
  await expect(rows).toHaveText([/The older one/]);
  // The page's own time stands still, so that a slow machine does not turn the move into a rest.
  const setTime = (millis: number) =>
    page.evaluate((millis) => void (performance.now = () => millis), millis);
  await setTime(0);
  await rows.dispatchEvent("pointermove");
  new Task(`${home.clineTasks}/2`).prompt("The newer one").save();
  await expect(page.getByRole("link", { name: "Sessions 2" })).toBeVisible();
  await expect(rows).toHaveText([/The older one/]);
  await setTime(5000);
  await expect(rows).toHaveText([/The newer one/, /The older one/]);
});
