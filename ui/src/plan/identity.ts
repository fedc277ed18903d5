/** Tells a task by its title under its parent's, since ids are given out again when a plan is renumbered. */
import type { Namesake, PlanTask } from "../api/bindings";

export interface Identity {
  id: string;
  title: string;
  parentTitle: string | null;
  /** Set if other tasks have both titles too. */
  namesake: Namesake | null;
}

function withParents(tasks: PlanTask[], parentTitle: string | null): [PlanTask, string | null][] {
  return tasks.flatMap((task): [PlanTask, string | null][] => [
    [task, parentTitle],
    ...withParents(task.subtasks, task.title),
  ]);
}

export function identities(tasks: PlanTask[]): [PlanTask, Identity][] {
  const groups = new Map<string, PlanTask[]>();
  const grouped = withParents(tasks, null).map(([task, parentTitle]) => {
    const name = JSON.stringify([task.title, parentTitle]);
    const group = groups.get(name) ?? [];
    groups.set(name, group);
    return { task, parentTitle, group, position: group.push(task) - 1 };
  });
  return grouped.map(({ task, parentTitle, group, position }) => {
    const description = task.description.split(" [Updated: ")[0] ?? "";
    const namesake = group.length > 1 ? { position, count: group.length, description } : null;
    return [task, { id: task.id, title: task.title, parentTitle, namesake }];
  });
}

/** The task that is certainly the same one, whatever its id has become. */
export function findAgain(all: [PlanTask, Identity][], wanted: Identity): PlanTask | undefined {
  const isSame = ({ title, parentTitle, namesake }: Identity): boolean =>
    title === wanted.title &&
    parentTitle === wanted.parentTitle &&
    JSON.stringify(namesake) === JSON.stringify(wanted.namesake);
  return all.find(([, identity]) => isSame(identity))?.[0];
}
