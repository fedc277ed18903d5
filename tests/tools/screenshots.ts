/** Takes the README's screenshots from the demo, in the real window. */
import { join } from "node:path";

import { expect, test } from "../support/desktop";
import { PROJECT } from "../support/home";

test("screenshots", async ({ desktop }) => {
  await desktop.launch("--demo");
  for (const theme of ["light", "dark"]) {
    await desktop.click("Settings");
    await desktop.click(theme);
    await desktop.click("Sessions");
    await desktop.click("Move checkout");
    await expect.poll(() => desktop.texts("article")).toHaveLength(5);
    await desktop.screenshot(join(PROJECT, `docs/images/subtasks-${theme}.png`));
    await desktop.click("Boards");
    await desktop.click("Reserve stock during checkout");
    await expect.poll(() => desktop.texts(".node")).not.toEqual([]);
    await desktop.screenshot(join(PROJECT, `docs/images/board-${theme}.png`));
  }
});
