import type { SubtaskEntry } from "../../api/bindings";

/** A shorter pause is the person reading and typing, and not worth a mark. */
const SHORTEST_GAP_SECONDS = 60;

interface Segment {
  subtask: SubtaskEntry;
  /** Its share of the strip. */
  weight: number;
  /** The idle time before it that was folded away, if any. */
  gapSeconds: number | undefined;
}

/** To the scale of active time. Where the files give no times, to the scale of messages. */
export function segments(subtasks: SubtaskEntry[]): Segment[] {
  const hasTimes = subtasks.some((subtask) => subtask.activeSeconds > 0);
  return subtasks.map((subtask, index) => {
    const endBefore = subtasks[index - 1]?.endedAt;
    const gap =
      subtask.timestamp && endBefore ? (Date.parse(subtask.timestamp) - Date.parse(endBefore)) / 1000 : 0;
    return {
      subtask,
      weight: Math.max(1, hasTimes ? subtask.activeSeconds : subtask.messageCount),
      gapSeconds: gap >= SHORTEST_GAP_SECONDS ? gap : undefined,
    };
  });
}
