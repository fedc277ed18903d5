import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

import { Claude } from "../support/claude";
import { expect, test } from "../support/desktop";
import { program, Task } from "../support/home";
import { Panel } from "../support/panel";

const ALWAYS = ["Open Yardlight", "Pause notifications", "Quit"];
const OLD = ["Finished", expect.stringMatching(/^Old news/)];

test("with the window closed, the tray follows the files, notifies once, and opens the session", async ({
  desktop,
  home,
}) => {
  const start = (id: string, prompt: string) =>
    new Task(join(home.clineTasks, id), Date.now() - 10_000).prompt(prompt);
  start("old", "Old news").complete("Done.").save();
  const panel = await Panel.start(desktop);
  const app = desktop.spawn(program("yardlight-desktop"), []);
  await expect.poll(() => panel.menu).toEqual(["1 finished", ...OLD, ...ALWAYS]);
  const icons = new Set([panel.icon]);
  const webviews = () => spawnSync("pgrep", ["-P", `${app.pid}`, "WebKitWebProc"]).stdout.toString();
  await expect.poll(webviews).not.toBe("");
  await desktop.closeWindow();
  await expect.poll(webviews).toBe("");

  const task = start("new", "Tidy a_b & <i>").save();
  await expect
    .poll(() => panel.menu)
    .toEqual(["1 working · 1 finished", "Working", "Tidy a__b & <i> · <1m", ...OLD, ...ALWAYS]);
  await expect.poll(() => icons.add(panel.icon).size).toBe(2);

  task.ask("command", "make <b> && ls").save();
  await expect.poll(() => panel.menu).toContain("Tidy a__b & <i> · wants to run make <b> && ls · <1m");
  await expect
    .poll(() => [panel.tooltip, icons.add(panel.icon).size])
    .toEqual(["1 needs you · 1 finished", 3]);
  const asked = "Needs you: Tidy a_b & <i> | Cline wants to run make &lt;b&gt; &amp;&amp; ls";
  await expect.poll(() => panel.notifications).toEqual([asked]);

  // This window has no driver. That it shows the session is seen from the session counting as looked at.
  task.complete("Tidied.").save();
  await expect
    .poll(() => panel.notifications)
    .toEqual([asked, "Finished: Tidy a_b & <i> | Cline finished: “Tidied.”"]);
  panel.tapLastNotification();
  await expect.poll(() => panel.tooltip, { timeout: 30_000 }).toBe("1 finished");
  await desktop.closeWindow();

  task.prompt("Again").ask("api_req_failed", "429").save();
  await expect.poll(() => panel.tooltip).toBe("1 failed · 1 finished");
  panel.click("request failed");
  await expect.poll(() => panel.tooltip, { timeout: 30_000 }).toBe("1 finished");

  panel.click("Quit");
  await expect.poll(() => app.exitCode).toBe(0);
});

test("an item opens its board, notifications pause, and a second launch hands over its folder", async ({
  desktop,
  home,
}) => {
  const panel = await Panel.start(desktop);
  await desktop.launch();
  new Claude(home)
    .prompt("Add sign-in")
    .create("Sign tokens")
    .create("Guard")
    .update("1", { status: "completed" });
  await expect.poll(() => panel.menu).toContain("Add sign-in · app · 1/2 · <1m");
  panel.click("Add sign-in");
  await expect.poll(() => desktop.texts("[data-task]")).toHaveLength(2);

  await desktop.click("Settings");
  panel.click("Pause");
  await expect.poll(() => panel.menu).toContain("Pause notifications ✓");
  await expect.poll(() => desktop.texts("label:has(:checked)")).toContain("Pause them all");
  await desktop.click("Pause them all");
  await expect.poll(() => panel.menu).toContain("Pause notifications");

  const entry = join(home.path, ".config/autostart/Yardlight.desktop");
  await desktop.click("Start at login");
  await expect(() =>
    expect(readFileSync(entry, "utf8")).toMatch(/Exec=.*yardlight-desktop"? --tray/),
  ).toPass();
  await desktop.click("Start at login");
  await expect.poll(() => existsSync(entry)).toBe(false);

  home.copy("two-prompts", home.path);
  const second = spawnSync(program("yardlight-desktop"), ["two-prompts"], {
    env: desktop.env,
    cwd: home.path,
    timeout: 20_000,
  });
  expect(second.status).toBe(0);
  await expect.poll(() => desktop.texts("h1")).toEqual([expect.stringContaining("Celsius")]);
});

test("with no tray, closing the window quits, and its size is remembered", async ({ desktop }) => {
  const app = desktop.spawn(program("yardlight-desktop"), []);
  desktop.xdotool("windowsize", "--sync", desktop.window(), "1000", "640", "sleep", "0.5");
  await desktop.closeWindow();
  await expect.poll(() => app.exitCode).toBe(0);

  desktop.spawn(program("yardlight-desktop"), []);
  await expect(() =>
    expect(desktop.xdotool("getwindowgeometry", desktop.window())).toContain("1000x640"),
  ).toPass();
});
