/** What the app holds for every screen: the projects' names, and the sessions' states. */
import type { Now, SessionState, Status } from "../api/bindings";
import type { Live } from "./live.svelte";
import { lastSegment } from "./paths";

let overview: { status: Live<Status>; now: Live<Now> } | undefined;

export function shareOverview(status: Live<Status>, now: Live<Now>): void {
  overview = { status, now };
}

/** Two folders of one name are told apart by their parents. */
export function projectName(path: string): string {
  return overview?.status.value?.projects.find((project) => project.path === path)?.name ?? lastSegment(path);
}

/** Known for the last day's sessions. */
export function standingOf(sessionId: string | null): SessionState | undefined {
  return overview?.now.value?.sessions.find(({ id }) => id === sessionId);
}
