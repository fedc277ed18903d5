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

/** By subtasks, where there are any. */
export function share({ tasks, tasksDone, subtasks, subtasksDone }: PlanProgress): {
  done: number;
  total: number;
  words: string;
} {
  const [done, total, noun] = subtasks > 0 ? [subtasksDone, subtasks, "subtask"] : [tasksDone, tasks, "task"];
  return { done, total, words: `${done} of ${counted(total, noun)} done` };
}
