import { By, Key } from "selenium-webdriver";

import { expect, test } from "../support/desktop";
import { Project } from "../support/taskmaster";

test("a dropped project takes a note that outlives a restart, an error and being erased", async ({
  desktop,
  home,
}) => {
  const project = new Project(home);
  const before = project.text;
  const field = () => desktop.page.findElement(By.css("textarea"));
  const thread = () => desktop.texts("[aria-label=Thread] .prose");
  await desktop.launch();
  await desktop.drop(project.path);
  await expect.poll(() => desktop.texts("aside h2")).toEqual(["5.2 Validate card input"]);
  await field().sendKeys("Amex needs four digits.");
  await expect
    .poll(() => desktop.texts("[aria-label='What changes']"))
    .toEqual([expect.stringMatching(/\+ Amex needs four digits\. .* description gains \[Updated: /)]);

  await desktop.launch();
  await desktop.click("Taskmaster");
  await desktop.click("next: 5.2");
  await expect(async () =>
    expect(await field().getAttribute("value")).toBe("Amex needs four digits."),
  ).toPass();

  project.text = "<<<<<<< HEAD\n";
  // The notice moves the button.
  await expect.poll(() => desktop.texts("[aria-label=Problems]")).toHaveLength(1);
  await desktop.click("Append");
  await expect
    .poll(() => desktop.texts("[role=alert]"))
    .toEqual([expect.stringContaining("merge markers at line 1")]);
  project.text = before;
  await field().sendKeys(Key.CONTROL, Key.ENTER);
  await expect.poll(thread).toEqual(["Amex needs four digits."]);
  await expect.poll(() => field().getAttribute("value")).toBe("");

  project.text = before;
  await expect
    .poll(() => desktop.texts("[aria-label='Erased notes'] strong"))
    .toEqual(["Another program erased 1 note."]);
  await desktop.click("Restore");
  await expect.poll(thread).toEqual(["Amex needs four digits."]);
  expect(project.text.match(/Amex/g)).toHaveLength(1);
});

test("after a click, k shows its row beside the chosen task, and Esc dismisses an error", async ({
  desktop,
  home,
}) => {
  await desktop.launch(new Project(home).path);
  await expect.poll(() => desktop.texts("aside h2")).toEqual(["5.2 Validate card input"]);
  await desktop.click("Tasks");
  desktop.xdotool("windowactivate", "--sync", desktop.window(), "key", "k");
  const focused = () =>
    desktop.page.executeScript(
      "const row = document.activeElement; return [row.title, getComputedStyle(row).outlineStyle]",
    );
  await expect.poll(focused).toEqual(["Address form", "solid"]);

  await desktop.drop(desktop.env.XDG_RUNTIME_DIR);
  await expect.poll(() => desktop.texts("[role=alert]")).toHaveLength(1);
  desktop.xdotool("windowactivate", "--sync", desktop.window(), "key", "Escape");
  await expect.poll(() => desktop.texts("[role=alert], aside h2")).toEqual(["5.2 Validate card input"]);
});
