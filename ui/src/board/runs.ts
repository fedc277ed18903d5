/** The stretches of time in which each task was in progress. */
import type { Task, TaskEvent, TaskEventKind } from "../api/bindings";
import { stateOf } from "./tasks";

export interface Run {
  task: Task;
  start: number;
  end: number;
  /** `instant` is a completion with no start on record, and `dropped` a run that ended unfinished. */
  kind: "running" | "completed" | "dropped" | "instant";
}

const ENDINGS: TaskEventKind[] = ["completed", "reopened", "deleted", "removed"];

/** In the order of their starts. `until` is where those that still run end. */
export function runsOf(tasks: Task[], events: TaskEvent[], until: number): Run[] {
  const runs = new Map(tasks.map((task): [string, Run[]] => [task.id, []]));
  const byId = new Map(tasks.map((task) => [task.id, task]));
  for (const { id, kind, timestamp } of events) {
    const [task, own, time] = [byId.get(id), runs.get(id), Date.parse(timestamp ?? "")];
    if (!task || !own) continue;
    const open = own.find((run) => run.kind === "running");
    if (open && ENDINGS.includes(kind)) {
      open.kind = kind === "completed" ? kind : "dropped";
      open.end = Math.max(open.start, time || 0);
    } else if (!open && kind === "started" && timestamp !== null) {
      own.push({ task, start: time, end: Math.max(time, until), kind: "running" });
    }
  }
  return tasks
    .flatMap((task) => withLatest(task, runs.get(task.id) ?? [], until))
    .sort((a, b) => a.start - b.start);
}

/** A task's own times may be known where its history has no event for them. */
function withLatest(task: Task, runs: Run[], until: number): Run[] {
  const start = Date.parse(task.startedAt ?? task.completedAt ?? "");
  if (
    Number.isNaN(start) ||
    runs.some(
      (run) => run.start === start || (run.start < start && run.end >= start && task.startedAt === null),
    )
  )
    return runs;
  const kind =
    stateOf(task) === "running"
      ? "running"
      : task.startedAt === null
        ? "instant"
        : task.completedAt
          ? "completed"
          : "dropped";
  const end = kind === "running" ? until : Date.parse(task.completedAt ?? task.updatedAt ?? "") || start;
  return [...runs.filter((run) => run.kind !== "running"), { task, start, end: Math.max(start, end), kind }];
}
