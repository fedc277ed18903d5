/** Measures the time from launch to a usable window, on an empty home and on the large store. */
import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";

import { Desktop } from "../support/desktop";
import { Home, program } from "../support/home";
import { test } from "../support/served";
import { useLargeStore } from "../support/store";

const RUNS = 9;

/** The median time until the page has each selector. */
async function measure(home: Home, selectors: string[], before = () => {}) {
  const desktop = new Desktop(home);
  const times: number[][] = selectors.map(() => []);
  await desktop.start();
  for (let run = 0; run < RUNS; run++) {
    await desktop.quit();
    before();
    const start = Date.now();
    await desktop.spawnApp();
    for (const [at, selector] of selectors.entries()) {
      while ((await desktop.texts(selector)).length === 0);
      times[at].push(Date.now() - start);
    }
  }
  await desktop.close();
  return times.map((all) => all.sort((a, b) => a - b)[RUNS >> 1]);
}

test("start", async ({ home }) => {
  const [empty] = await measure(home, ["main h1"]);
  console.log(`empty home: usable in ${empty} ms`);

  const [indexed, fresh] = [new Home(), new Home()];
  useLargeStore(indexed);
  execFileSync(program("yardlight"), ["sync"], { env: indexed.env });
  const [large] = await measure(indexed, ["main h1"]);
  console.log(`large store: usable in ${large} ms, ${(large / empty).toFixed(2)} times that`);

  const { data } = useLargeStore(fresh);
  const [usable, bar, sessions] = await measure(
    fresh,
    ["main h1", "footer progress", "nav [href*='#/project/']"],
    () => rmSync(data, { recursive: true, force: true, maxRetries: 5 }),
  );
  console.log(
    `during its first index: usable in ${usable} ms, progress bar at ${bar} ms, newest sessions at ${sessions} ms`,
  );
  for (const each of [indexed, fresh]) each.remove();
});
