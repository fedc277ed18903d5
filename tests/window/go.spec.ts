import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";

import { Claude } from "../support/claude";
import { type Desktop, expect, test } from "../support/desktop";
import { type Home, program } from "../support/home";
import { Panel } from "../support/panel";

/** Stands in for an agent in a terminal. */
const AGENT = ["sh", "-c", 'echo $$ >"$HOME/pid"; exec sleep 120'];

async function agentWaits(home: Home) {
  await expect(() => expect(readFileSync(join(home.path, "pid"), "utf8")).toContain("\n")).toPass();
  const pid = Number(readFileSync(join(home.path, "pid"), "utf8"));
  new Claude(home).prompt("Tidy up").waitFor("Bash", { command: "make" }, pid);
}

function run(desktop: Desktop, command: string, ...args: string[]) {
  return execFileSync(command, args, { env: desktop.env }).toString().trim();
}

test("the shortcut, the tray, a notification and a row each lead to a tmux pane and raise its xterm", async ({
  desktop,
  home,
}) => {
  const socket = join(home.path, "tmux");
  const tmux = (...args: string[]) => run(desktop, "tmux", "-S", socket, ...args);
  const panel = await Panel.start(desktop);
  await desktop.launch();
  const pane = tmux("new-session", "-d", "-s", "work", "-P", "-F", "#{pane_id}", ...AGENT);
  try {
    tmux(
      "split-window",
      "-t",
      "work",
      ";",
      "new-window",
      "-t",
      "work",
      ";",
      "new-session",
      "-d",
      "-s",
      "other",
    );
    desktop.spawn("xterm", ["-T", "the one", "-e", "tmux", "-S", socket, "attach", "-t", "other"]);
    const terminal = desktop.window("^the one$");
    desktop.spawn("xterm", ["-T", "another"]);
    await expect.poll(() => tmux("list-clients")).not.toBe("");
    await agentWaits(home);
    await expect.poll(() => panel.notifications).toHaveLength(1);

    const ways = [
      () => desktop.xdotool("key", "ctrl+alt+y"),
      () => panel.click("wants to run"),
      () => panel.tapLastNotification(),
      () => desktop.page.executeScript('document.querySelector("[data-way-back]").click()'),
    ];
    for (const go of ways) {
      tmux(
        "select-pane",
        "-t",
        "work:0.1",
        ";",
        "select-window",
        "-t",
        "work:1",
        ";",
        "switch-client",
        "-t",
        "other",
      );
      desktop.xdotool("windowactivate", "--sync", desktop.window("^another$"));
      await go();
      await expect.poll(() => desktop.activeWindow()).toBe(terminal);
      await expect.poll(() => tmux("list-clients", "-F", "#{pane_id}")).toBe(pane);
    }
  } finally {
    tmux("kill-server");
  }
});

test("`go` selects the agent's own tab in kitty", async ({ desktop, home }) => {
  const address = `unix:${join(home.path, "kitty")}`;
  const kitty = (...args: string[]) => run(desktop, "kitty", "@", "--to", address, ...args);
  desktop.spawn("kitty", ["-o", "allow_remote_control=socket-only", "--listen-on", address, ...AGENT]);
  await agentWaits(home);
  await expect(() => kitty("launch", "--type", "tab", "--title", "a second tab")).toPass();
  const window = desktop.window("^a second tab$");
  desktop.spawn("xterm", ["-T", "another"]);
  desktop.xdotool("windowactivate", "--sync", desktop.window("^another$"));

  expect(JSON.parse(run(desktop, program("yardlight"), "go", "--json")).reached).toBe("pane");
  await expect.poll(() => desktop.activeWindow()).toBe(window);
  await expect(() => expect(JSON.parse(kitty("ls"))[0].tabs[0].is_focused).toBe(true)).toPass();
});
