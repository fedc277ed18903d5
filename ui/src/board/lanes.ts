/** Lays tasks out in time, with a lane for each owner and the long idle gaps folded away. */
import type { Task } from "../api/bindings";
import { stateOf } from "./tasks";

const SHORTEST_GAP_MS = 15 * 60_000;
/** The share of the width that all the folded gaps take, and that a bar needs at least. */
const GAP_SHARE = 0.06;
const LEAST_SHARE = 0.025;

interface Bar {
  task: Task;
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

/** `until` is where the bars of running tasks end. */
function span(task: Task, until: number): [number, number] | undefined {
  const start = task.startedAt ?? task.completedAt;
  if (start === null) return undefined;
  const end = stateOf(task) === "running" ? until : Date.parse(task.completedAt ?? task.updatedAt ?? start);
  return [Date.parse(start), Math.max(Date.parse(start), end)];
}

export function timeline(tasks: Task[], until: number): Timeline {
  const spans = tasks
    .flatMap((task) => {
      const times = span(task, until);
      return times ? [{ task, start: times[0], end: times[1] }] : [];
    })
    .sort((a, b) => a.start - b.start);

  const stretches: Timeline["stretches"] = [];
  for (const { start, end } of spans) {
    const last = stretches.at(-1);
    if (last && start - last.end < SHORTEST_GAP_MS) last.end = Math.max(last.end, end);
    else stretches.push({ start, end, left: 0, width: 0 });
  }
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

  const lanes = [...new Set(spans.map(({ task }) => task.owner))].map((owner) => {
    const rowEnds: number[] = [];
    const bars = spans
      .filter(({ task }) => task.owner === owner)
      .map(({ task, start, end }) => {
        const [left, right] = [place(start), place(end)];
        const free = rowEnds.findIndex((rowEnd) => rowEnd <= left);
        const row = free < 0 ? rowEnds.length : free;
        rowEnds[row] = Math.max(right, left + LEAST_SHARE);
        return { task, left, width: right - left, row };
      });
    return { owner, rows: rowEnds.length, bars };
  });
  return { lanes, stretches };
}
