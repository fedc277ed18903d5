/** Lays runs out in time, with a lane for each owner and the long gaps folded away. */
import type { Run } from "./runs";

const SHORTEST_GAP_MS = 15 * 60_000;
/** The share of the width that all the folded gaps take, and that a bar needs at least. */
const GAP_SHARE = 0.06;
const LEAST_SHARE = 0.025;
/** A label's letter is no wider, and labels keep this far apart. */
const LETTER_PIXELS = 7;
const SPACE_PIXELS = 14;
const TICK_PIXELS = 110;

interface Bar {
  run: Run;
  /** From 0 to 1. A task that was completed with no start has no width. */
  left: number;
  width: number;
  row: number;
}

export interface Timeline {
  lanes: { owner: string | null; rows: number; bars: Bar[] }[];
  /** Each stretch of activity, from its first moment to its last. */
  stretches: { start: number; end: number; left: number; width: number }[];
}

/** Parts time wherever nothing runs for long, or nothing changes for far longer than a run usually takes. */
function stretchesOf(runs: Run[]): Timeline["stretches"] {
  const lengths = runs
    .map(({ start, end }) => end - start)
    .filter(Boolean)
    .sort((a, b) => a - b);
  const longestQuiet = Math.max(SHORTEST_GAP_MS, 3 * (lengths[(lengths.length - 1) >> 1] ?? 0));
  const moments = runs
    .flatMap(({ start, end }) => [
      { time: start, change: 1 },
      { time: end, change: -1 },
    ])
    .sort((a, b) => a.time - b.time);
  const stretches: Timeline["stretches"] = [];
  let running = 0;
  for (const { time, change } of moments) {
    const last = stretches.at(-1);
    if (last && time - last.end < (running > 0 ? longestQuiet : SHORTEST_GAP_MS)) last.end = time;
    else stretches.push({ start: time, end: time, left: 0, width: 0 });
    running += change;
  }
  return stretches;
}

export function timeline(runs: Run[]): Timeline {
  const stretches = stretchesOf(runs);
  const length = ({ start, end }: { start: number; end: number }): number => Math.max(end - start, 1000);
  const total = stretches.reduce((sum, stretch) => sum + length(stretch), 0);
  const gap = stretches.length > 1 ? Math.min(GAP_SHARE, 0.3 / stretches.length) : 0;
  let left = 0;
  for (const stretch of stretches) {
    stretch.left = left;
    stretch.width = (length(stretch) / total) * (1 - gap * (stretches.length - 1));
    left += stretch.width + gap;
  }
  const place = (time: number): number => {
    const stretch = stretches.findLast(({ start }) => start <= time);
    return stretch ? stretch.left + ((time - stretch.start) / length(stretch)) * stretch.width : 0;
  };

  const lanes = [...new Set(runs.map(({ task }) => task.owner))].map((owner) => {
    const rowEnds: number[] = [];
    const bars = runs
      .filter(({ task }) => task.owner === owner)
      .map((run) => {
        const [left, right] = [place(run.start), place(run.end)];
        const free = rowEnds.findIndex((rowEnd) => rowEnd <= left);
        const row = free < 0 ? rowEnds.length : free;
        rowEnds[row] = Math.max(right, left + LEAST_SHARE);
        return { run, left, width: right - left, row };
      });
    return { owner, rows: rowEnds.length, bars };
  });
  return { lanes, stretches };
}

/** The times along the top, as many as fit in `pixels`. `name` is given the time of the label before. */
export function labels(
  stretches: Timeline["stretches"],
  pixels: number,
  name: (time: number, before: number | undefined) => string,
): { text: string; left: number; width: number }[] {
  const placed: { text: string; left: number; width: number; time: number }[] = [];
  for (const stretch of stretches) {
    const steps = Math.max(
      1,
      Math.min(
        Math.floor((stretch.width * pixels) / TICK_PIXELS),
        Math.floor((stretch.end - stretch.start) / 60_000),
      ),
    );
    for (let step = 0; step <= steps; step++) {
      const [time, before] = [stretch.start + ((stretch.end - stretch.start) * step) / steps, placed.at(-1)];
      if (before && time - before.time < 60_000) continue;
      const text = name(time, before?.time);
      const width = text.length * LETTER_PIXELS;
      const at = (stretch.left + (stretch.width * step) / steps) * pixels;
      const left = Math.min(at - (step === 0 ? 0 : step === steps ? width : width / 2), pixels - width);
      if (!before || left >= before.left + before.width + SPACE_PIXELS)
        placed.push({ text, left, width, time });
    }
  }
  return placed;
}
