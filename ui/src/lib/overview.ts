/** What the app holds for every screen: the projects' and agents' names, and the sessions' states. */
import type { Agent, AgentInfo, HelperState, Now, Project, SessionState, Status } from "../api/bindings";
import type { Live } from "./live.svelte";
import { lastSegment } from "./paths";

let overview: { status: Live<Status>; now: Live<Now> } | undefined;

export function shareOverview(status: Live<Status>, now: Live<Now>): void {
  overview = { status, now };
}

/** By its own path, or that of any of its working folders. */
export function projectOf(path: string | null): Project | undefined {
  if (path === null) return undefined;
  return overview?.status.value?.projects.find(
    (project) => project.path === path || project.folders.includes(path),
  );
}

export function projectName(path: string): string {
  return projectOf(path)?.name ?? lastSegment(path);
}

export function machineNames(): string[] {
  return overview?.status.value?.machines ?? [];
}

export function isAway(machine: string): boolean {
  return overview?.now.value?.machines.some(({ name, cause }) => name === machine && cause !== null) ?? false;
}

/** That of an id or a folder, which another machine's has before `::`. */
export function machineOf(name: string): string | null {
  return machineNames().find((machine) => name.startsWith(`${machine}::`)) ?? null;
}

interface Located {
  project: string | null;
  machine: string | null;
}

/** By which projects know a working folder. A session gives its own as its agent knows it. */
export function folderOf({ project, machine }: Located): string {
  const isBare = project !== null && machine !== null && machineOf(project) === null;
  // Where two machines read one home, the folder is this one's.
  return isBare && projectOf(`${machine}::${project}`) ? `${machine}::${project}` : (project ?? "");
}

/** As in "shop", or "shop on devbox". */
export function whereabouts(it: Located): string {
  return [
    it.project && projectName(folderOf(it)).replace(` (${it.machine})`, ""),
    it.machine && `on ${it.machine}`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** Known for the last day's sessions. */
export function standingOf(sessionId: string | null): SessionState | undefined {
  return overview?.now.value?.sessions.find(({ id }) => id === sessionId);
}

/** A teammate runs inside its lead's session, or in one of its own in the same project. */
export function memberStanding(leadId: string | null, name: string): HelperState | undefined {
  const lead = standingOf(leadId);
  const helper = lead?.helpers.find((helper) => helper.name === name);
  const namesakes = overview?.now.value?.sessions.filter(
    (session) =>
      session.name === name &&
      lead &&
      (session.repository ?? session.project) === (lead.repository ?? lead.project) &&
      session.state !== "idle",
  );
  return helper ?? (namesakes?.length === 1 ? namesakes[0] : undefined);
}

export function setAsideDatabases(): string[] {
  return overview?.status.value?.setAside ?? [];
}

export function hasSessionsOf(agent: string): boolean {
  return overview?.status.value?.agents.includes(agent) ?? false;
}

export function isDemo(): boolean {
  return overview?.status.value?.demo ?? false;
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
