import type { PlanProgress, PlanTask } from "../api/bindings";
import { type State, stateOf } from "../board/tasks";
import { counted } from "../lib/format";

export function withDescendants(tasks: PlanTask[]): PlanTask[] {
  return tasks.flatMap((task) => [task, ...withDescendants(task.subtasks)]);
}

export function planState({ state: status, blocked, available }: PlanTask): State {
  return stateOf({ status, blocked, available }, "waiting");
}

export function noteCount(task: PlanTask): number {
  return new Set(task.thread.flatMap((entry) => entry.timestamp ?? [])).size;
}

/** By tasks. Subtasks are named too, while some are left to do. */
export function share({ tasks, tasksDone, subtasks, subtasksDone }: PlanProgress): {
  done: number;
  total: number;
  words: string;
} {
  const more = subtasksDone < subtasks ? ` and ${subtasksDone} of ${counted(subtasks, "subtask")}` : "";
  return { done: tasksDone, total: tasks, words: `${tasksDone} of ${counted(tasks, "task")}${more} done` };
}
