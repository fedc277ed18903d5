/** What the app holds for every screen: the projects' and agents' names, and the sessions' states. */
import type { Agent, AgentInfo, Now, SessionState, Status } from "../api/bindings";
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

export function knownAgents(): AgentInfo[] {
  return overview?.status.value?.knownAgents ?? [];
}

export function agentInfo(agent: Agent): AgentInfo | undefined {
  return knownAgents().find(({ id }) => id === agent);
}

/** An agent that this version does not read goes by its id. */
export function agentName(agent: Agent): string {
  return agentInfo(agent)?.label ?? agent;
}
