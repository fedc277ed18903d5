/** Takes the manual's screenshots from the demo, in the real window. */
import { join } from "node:path";

import { By } from "selenium-webdriver";

import { expect, test } from "../support/desktop";
import { PROJECT } from "../support/home";

test("screenshots", async ({ desktop }) => {
  await desktop.launch("--demo");
  for (const theme of ["light", "dark"]) {
    await desktop.click("Settings");
    await desktop.click(theme);
    await desktop.click("Now");
    await expect
      .poll(() => desktop.texts("[aria-label='Needs you'] li"), { timeout: 30_000 })
      .toHaveLength(2);
    await desktop.screenshot(join(PROJECT, `docs/images/now-${theme}.png`));
    await desktop.click("Sessions");
    await desktop.click("Move checkout");
    await expect.poll(() => desktop.texts("article")).toHaveLength(5);
    await desktop.screenshot(join(PROJECT, `docs/images/subtasks-${theme}.png`));
    await desktop.click("Files");
    await expect.poll(() => desktop.texts(".line.added")).not.toEqual([]);
    await desktop.screenshot(join(PROJECT, `docs/images/review-${theme}.png`));
    await desktop.click("Boards");
    await desktop.click("Reserve stock during checkout");
    await expect.poll(() => desktop.texts(".node")).not.toEqual([]);
    await desktop.screenshot(join(PROJECT, `docs/images/board-${theme}.png`));
    await desktop.click("Taskmaster");
    await desktop.click("next: 4.4");
    await desktop.click("Convert saved cards");
    await desktop.page
      .findElement(By.css("textarea"))
      .then((field) =>
        field.clear().then(() => field.sendKeys("Cards that expire this month are skipped too.")),
      );
    await expect
      .poll(() => desktop.texts("[aria-label='What changes']"))
      .toEqual([expect.stringContaining("skipped too.")]);
    await desktop.screenshot(join(PROJECT, `docs/images/plan-${theme}.png`));
  }
});
