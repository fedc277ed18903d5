import { rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";

import { Claude } from "../support/claude";
import { expect, test } from "../support/desktop";

test("a task moves across the board, unblocks the next, and outlives the wipe and a restart", async ({
  desktop,
  home,
}) => {
  const column = (name: string) => () => desktop.texts(`section[aria-label="${name}"] [data-task]`);
  await desktop.launch();
  await desktop.click("Boards");
  await expect.poll(() => desktop.texts("h2")).toContain("No tasks yet");

  const claude = new Claude(home).prompt("Add sign-in");
  claude
    .create("Sign tokens", { activeForm: "Signing tokens" })
    .create("Guard the routes")
    .update("2", { addBlockedBy: ["1"] });
  await desktop.click("Add sign-in");
  await expect.poll(column("Available")).toEqual(["Sign tokens #1 blocks #2"]);
  await expect.poll(column("Blocked")).toEqual(["Guard the routes #2 waits for #1"]);

  claude.update("1", { status: "in_progress", owner: "api" });
  await expect
    .poll(column("In progress"))
    .toEqual([expect.stringMatching(/^Signing tokens #1 ● api blocks #2 \d+s$/)]);
  const before = await column("In progress")();
  await expect.poll(column("In progress")).not.toEqual(before);

  claude.update("1", { status: "completed" });
  await expect.poll(column("Completed")).toEqual(["Sign tokens #1 ● api just now"]);
  await expect.poll(column("Available")).toEqual(["Guard the routes #2"]);
  await desktop.click("Copy as Mermaid");
  await expect.poll(() => desktop.texts(".toast")).toEqual(["Copied the graph as Mermaid."]);

  claude.update("2", { status: "completed" });
  // A file's time is coarser than a transcript's, and could put the wipe before the completion.
  await pause(30);
  claude.wipe();
  await desktop.click("History");
  const history = async () => (await desktop.texts("[aria-label=History] .kind")).reverse();
  const events = [
    "Created",
    "Created",
    "Changed",
    "Started",
    "Completed",
    "Unblocked",
    "Completed",
    "Left the list",
    "Left the list",
  ];
  await expect.poll(history).toEqual(events);

  await desktop.quit();
  rmSync(join(home.path, ".claude"), { recursive: true });
  await desktop.launch();
  await desktop.click("Boards");
  await desktop.click("Add sign-in");
  await expect.poll(column("Completed")).toHaveLength(2);
  await desktop.click("History");
  await expect.poll(history).toEqual(events);
});

test("a dropped list opens its board, and a dropped transcript its session", async ({ desktop, home }) => {
  const claude = new Claude(home, join(home.path, "backup")).prompt("Add sign-in").create("Sign tokens");
  await desktop.launch();
  await desktop.drop(claude.list);
  await expect.poll(() => desktop.texts("[data-task]")).toEqual(["Sign tokens #1"]);
  await desktop.drop(claude.transcript);
  await expect.poll(() => desktop.texts("article .prompt")).toEqual(["Add sign-in"]);
});
