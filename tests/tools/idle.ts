/** Measures the app in the tray on the large store: its share of a core at rest, and its memory while agents write. */
import { execFileSync, spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { appendFileSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";

import { Desktop } from "../support/desktop";
import { program } from "../support/home";
import { Panel } from "../support/panel";
import { test } from "../support/served";
import { useLargeStore } from "../support/store";

const MINUTE = 60_000;
const [RESTING_MINUTES, WRITING_MINUTES] = [
  Number(process.env.RESTING_MINUTES ?? 4),
  Number(process.env.WRITING_MINUTES ?? 30),
];
const AGENTS = 5;

function family(pid: number): number[] {
  const children = spawnSync("pgrep", ["-P", `${pid}`])
    .stdout.toString()
    .split("\n")
    .filter(Boolean);
  return [pid, ...children.map(Number).flatMap(family)];
}

/** Proportional, so that a library that they share counts once; and what is theirs alone and on no disk. */
function memory(pid: number) {
  const rollups = family(pid).map((each) => readFileSync(`/proc/${each}/smaps_rollup`, "utf8"));
  const sum = (name: string) =>
    (
      (rollups.reduce((all, text) => all + Number(text.match(`\n${name}: +(\\d+)`)?.[1]), 0) * 1024) /
      1e6
    ).toFixed(1);
  return `${sum("Pss")} MB, ${sum("Anonymous")} MB of it heap, in ${rollups.length} process(es)`;
}

/** The share of one core that they use during `work`. */
async function load(pid: number, work: () => Promise<void>) {
  const ticksOf = (each: number) =>
    readFileSync(`/proc/${each}/stat`, "utf8").split(") ")[1].split(" ").slice(11, 13);
  const millis = () =>
    10 *
    family(pid)
      .flatMap(ticksOf)
      .reduce((all, ticks) => all + Number(ticks), 0);
  const [before, start] = [millis(), Date.now()];
  await work();
  return `${((100 * (millis() - before)) / (Date.now() - start)).toFixed(2)}% of a core`;
}

/** A prompt now and then, and else a call with its result. */
function step(file: string, number: number) {
  const id = randomUUID();
  const call = { type: "tool_use", id, name: "Bash", input: { command: `npm test -- case${number}` } };
  const result = { type: "tool_result", tool_use_id: id, content: "passed\n".repeat(300) };
  const records =
    number % 20 === 0
      ? [["user", `Carry on with part ${number}`]]
      : [
          ["assistant", [call]],
          ["user", [result]],
        ];
  const line = ([type, content]: unknown[]) =>
    `${JSON.stringify({ type, uuid: randomUUID(), timestamp: new Date(), cwd: "/work/busy", message: { id, content } })}\n`;
  appendFileSync(file, records.map(line).join(""));
}

test("idle", async ({ home }) => {
  test.setTimeout((RESTING_MINUTES + WRITING_MINUTES + 10) * MINUTE);
  const project = join(useLargeStore(home).store, ".claude/projects/-work-busy");
  execFileSync(program("yardlight"), ["sync"], { env: home.env });
  const desktop = new Desktop(home);
  try {
    await desktop.start();
    await Panel.start(desktop);
    const pid = desktop.spawn(program("yardlight-desktop"), []).pid ?? 0;
    await pause(15_000);
    console.log(`window open: ${memory(pid)}`);
    await desktop.closeWindow();
    await pause(15_000);
    console.log(
      `in the tray, at rest: ${await load(pid, () => pause(RESTING_MINUTES * MINUTE))}, ${memory(pid)}`,
    );

    mkdirSync(project, { recursive: true });
    let files: string[] = [];
    const writing = await load(pid, async () => {
      for (let second = 0; second < WRITING_MINUTES * 60; second++) {
        if (second % 300 === 0)
          files = Array.from({ length: AGENTS }, () => join(project, `${randomUUID()}.jsonl`));
        for (const file of files) await pause(1000 / AGENTS, step(file, second));
        if (second % 300 === 299) console.log(`after ${(second + 1) / 60} minutes of writes: ${memory(pid)}`);
      }
    });
    console.log(`${AGENTS} agents that each write once a second: ${writing}`);
  } finally {
    await desktop.close();
    rmSync(project, { recursive: true, force: true });
  }
});
