/** Measures the time from the start of a log's write to the tray's new menu, as a panel reads it. */
import { once } from "node:events";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";

import { expect, test } from "../support/desktop";
import { program, Task } from "../support/home";
import { Panel } from "../support/panel";

const RUNS = 100;

test("tray", async ({ desktop, home }) => {
  const panel = await Panel.start(desktop);
  const task = new Task(join(home.clineTasks, "1")).prompt("Tidy the parser").steps(100).save();
  desktop.spawn(program("yardlight-desktop"), ["--tray"]);
  await expect.poll(() => panel.menu.join()).toContain("Tidy the parser");

  const times = [];
  for (let run = 0; run < RUNS; run++) {
    await pause(230);
    task.ask("command", `make ${run}.`);
    const start = Date.now();
    task.save();
    while (!panel.menu.some((label) => label.includes(`make ${run}.`))) await once(panel.lines, "line");
    times.push(Math.round(panel.at - start));
  }
  times.sort((a, b) => a - b);
  console.log(`write to tray: median ${times[RUNS / 2]} ms, slowest ${times.at(-1)} ms (${RUNS} runs)`);
});
