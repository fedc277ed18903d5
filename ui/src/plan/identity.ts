/** Tells a task by its title under its parent's, since ids are given out again when a plan is renumbered. */
import type { PlanTask } from "../api/bindings";

export interface Identity {
  id: string;
  title: string;
  parentTitle: string | null;
}

export function identities(tasks: PlanTask[], parentTitle: string | null = null): [PlanTask, Identity][] {
  return tasks.flatMap((task): [PlanTask, Identity][] => [
    [task, { id: task.id, title: task.title, parentTitle }],
    ...identities(task.subtasks, task.title),
  ]);
}

/** The task that is certainly the same one, whatever its id has become. */
export function findAgain(all: [PlanTask, Identity][], wanted: Identity): PlanTask | undefined {
  const namesakes = all.filter(
    ([, it]) => it.title === wanted.title && it.parentTitle === wanted.parentTitle,
  );
  return (namesakes.length === 1 ? namesakes[0] : namesakes.find(([task]) => task.id === wanted.id))?.[0];
}
