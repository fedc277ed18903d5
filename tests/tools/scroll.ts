/** Measures the frames of a scroll through a 5,000-message session, in the real window and in Chromium. */
import { join } from "node:path";

import { expect, test } from "../support/desktop";
import { type Home, Task } from "../support/home";

const FRAMES = 900;
/** A brisk scroll: three screens a second. */
const PIXELS_PER_FRAME = 30;

function longTask(home: Home) {
  const code = Array.from(
    { length: 8 },
    (_, line) => `const total${line} = rows.filter((row) => row.paid).length;`,
  ).join("\n");
  const task = new Task(join(home.clineTasks, "long"), Date.now() - 86_400_000);
  for (let part = 0; part < 50; part++) {
    task.prompt(`Part ${part}`);
    for (let step = 0; step < 16; step++) {
      task.call("Reading the **totals** in `report.ts` first.", "read_file", { path: "src/report.ts" }, code);
      task.call(
        `Two things change:\n\n- the filter\n- the sum\n\n\`\`\`ts\n${code}\n\`\`\``,
        "execute_command",
        { command: "npm test" },
        "12 passed",
      );
      task.call("Now the edit.", "write_to_file", { path: "src/report.ts", content: code }, "Saved.");
    }
    task.steps(1).complete("Done.");
  }
  return task.save();
}

/** Runs in the page. Returns the time between frames, and how many showed a row that had not loaded. */
async function scroll([frames, pixels]: number[]) {
  const list = document.querySelector("[aria-label=Messages]") as HTMLElement;
  const frame = () => new Promise<number>(requestAnimationFrame);
  const times: number[] = [];
  let gaps = 0;
  for (let before = await frame(); times.length < frames;) {
    list.scrollTop += pixels;
    const now = await frame();
    times.push(now - before);
    before = now;
    if (list.querySelectorAll("[role=listitem]").length > list.querySelectorAll("article").length) gaps++;
  }
  return { times, gaps };
}

function report(what: string, { times, gaps }: Awaited<ReturnType<typeof scroll>>) {
  const sorted = times.toSorted((a, b) => a - b);
  const at = (share: number) => sorted[Math.floor((sorted.length - 1) * share)].toFixed(0);
  console.log(
    `${what}: median frame ${at(0.5)} ms, 95% ${at(0.95)} ms, slowest ${at(1)} ms, ${gaps} of ${FRAMES} with a gap`,
  );
}

test("the window", async ({ desktop, home }) => {
  const task = longTask(home);
  await desktop.launch(task.folder);
  await desktop.click("Part 3");
  await expect.poll(() => desktop.texts("[aria-label=Messages] article")).not.toEqual([]);
  await desktop.page.manage().setTimeouts({ script: 200_000 });
  report(
    `Window, ${task.history.length} messages`,
    await desktop.page.executeScript(scroll, [FRAMES, PIXELS_PER_FRAME]),
  );
});

// Without a GPU, most of a frame is the webview painting. This is how much.
test("the window with plain text", async ({ desktop }) => {
  await desktop.launch();
  await expect.poll(() => desktop.texts("h2")).toContain("No sessions yet");
  await desktop.page.executeScript(() => {
    const text = Object.assign(document.createElement("pre"), { ariaLabel: "Messages", className: "page" });
    text.textContent = "const total = rows.filter((row) => row.paid).length; "
      .repeat(2)
      .concat("\n")
      .repeat(3000);
    document.querySelector("main")?.append(text);
    document.querySelector(".notice")?.remove();
  });
  await desktop.page.manage().setTimeouts({ script: 200_000 });
  report("Window, plain text", await desktop.page.executeScript(scroll, [FRAMES, PIXELS_PER_FRAME]));
});

test("Chromium", async ({ page, home, serve }) => {
  const task = longTask(home);
  await serve([task.folder]);
  await page.getByRole("link", { name: "Part 3" }).click();
  await page.getByRole("heading", { name: "#3 Follow-up" }).waitFor();
  report(
    `Chromium, ${task.history.length} messages`,
    await page.evaluate(scroll, [FRAMES, PIXELS_PER_FRAME]),
  );
});
