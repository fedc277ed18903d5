/** Measures how long a diff of 200 files takes to come on screen, in the real window. */
import { Claude } from "../support/claude";
import { expect, test } from "../support/desktop";

const lines = (file: number, changed: string) =>
  Array.from(
    { length: 300 },
    (_, at) => `const total${at} = rows[${file}].${at % 40 < 3 ? changed : "sum"}();\n`,
  ).join("");

/** Runs in the page. */
async function open(done: (millis: number) => void) {
  const frame = () => new Promise(requestAnimationFrame);
  const show = async (tab: string, selector: string) => {
    location.hash = location.hash.replace(/[^/]+$/, tab);
    while (!document.querySelector(selector)?.checkVisibility({ visibilityProperty: true })) await frame();
    await frame();
  };
  await show("subtasks", "article");
  const start = performance.now();
  await show("files", ".line.added");
  done(performance.now() - start);
}

test("review", async ({ desktop, home }) => {
  const claude = new Claude(home).prompt("Rename it everywhere");
  for (let file = 0; file < 200; file++)
    claude.write(`src/part${file}.ts`, lines(file, "fresh"), lines(file, "stale"));
  claude.say("Done.");
  await desktop.launch(claude.transcript);
  await expect.poll(() => desktop.texts("article"), { timeout: 30_000 }).toHaveLength(1);
  const times: number[] = [];
  for (let run = 0; run < 9; run++)
    times.push(Math.round(await desktop.page.executeAsyncScript<number>(open)));
  console.log(
    `A diff of 200 files on screen: first ${times[0]} ms, median ${times.toSorted((a, b) => a - b)[4]} ms`,
  );
});
