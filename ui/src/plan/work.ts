/** The changes to a plan that the person asks for. Each says which file it wrote, and can be undone. */
import {
  commands,
  type NoteTarget,
  type Plan,
  type PlanTask,
  type StatusWrite,
  type TaskLink,
} from "../api/bindings";
import { attempt, toasts } from "../shell/toasts.svelte";
import { identities } from "./identity";

export function targetOf(plan: Plan, task: PlanTask): NoteTarget {
  const namesake = identities(plan.tasks).find(([row]) => row === task)?.[1].namesake ?? null;
  return { project: plan.project, tag: plan.tag, id: task.id, title: task.title, namesake };
}

export function targetOfLink({ project, tag, taskId, taskTitle }: TaskLink): NoteTarget {
  return { project, tag, id: taskId, title: taskTitle, namesake: null };
}

export function tellOfWrite({ projectRoot, tasksPath, tag, changes }: StatusWrite, lead = ""): void {
  const changed = changes.filter(({ oldStatus, newStatus }) => (oldStatus ?? "pending") !== newStatus);
  const words = changed.map(({ id, newStatus }) => `${id} is ${newStatus}`).join(", ");
  const undo = (): void => attempt(() => commands.undoStatus({ projectRoot, tasksPath, tag, changes }));
  if (words || lead) toasts.notice(`${lead}${words} in ${tasksPath}`, words ? undo : undefined);
}

export function setStatus(target: NoteTarget, status: string): void {
  attempt(async () => tellOfWrite(await commands.setShownStatus(target, status)));
}

export function removeLink(link: TaskLink, removed: boolean): void {
  attempt(async () => {
    await commands.removeLink(link.sessionId, targetOfLink(link), removed);
    if (removed) toasts.notice(`Removed the link to ${link.taskId}`, () => removeLink(link, false));
  });
}
