/** The core's notices that something changed, from either transport. */
import { createParser } from "eventsource-parser";

import { type Change, events } from "./bindings";
import { authorization, isDesktop } from "./transport";

const RECONNECT_MS = 1500;
/** Twenty busy agents send dozens of notices a second, and each makes every screen fetch again. */
const REST_MS = 150;

type Listener = (change: Change) => void;

let listeners: Listener[] = [];

export const connection = $state({ lost: false });

/** Listens for as long as the calling component lives. */
export function onChange(listener: Listener): void {
  $effect(() => {
    listeners = [...listeners, listener];
    return () => (listeners = listeners.filter((other) => other !== listener));
  });
}

export function touches(change: Change, sessionId: string): boolean {
  return change.everything || change.sessionIds.includes(sessionId);
}

export function touchesList(change: Change, listId: string): boolean {
  return change.everything || change.listIds.includes(listId);
}

export function touchesPlan(change: Change, project: string): boolean {
  return change.everything || change.projects.includes(project);
}

let isResting = false;
let held: Change | undefined;

function merged(first: Change, second: Change): Change {
  return {
    sessionIds: [...first.sessionIds, ...second.sessionIds],
    listIds: [...first.listIds, ...second.listIds],
    projects: [...first.projects, ...second.projects],
    everything: first.everything || second.everything,
  };
}

/** A lone notice is told at once, and those that follow it closely are told as one. */
function tell(change: Change): void {
  held = held ? merged(held, change) : change;
  if (!isResting) tellHeld();
}

function tellHeld(): void {
  const change = held;
  held = undefined;
  isResting = change !== undefined;
  if (!change) return;
  setTimeout(tellHeld, REST_MS);
  for (const listener of listeners) listener(change);
}

/** Each "today" is fetched again when the day ends. The clock is watched, since a timer stops while the machine sleeps. */
function followDays(): void {
  let day = new Date().toDateString();
  setInterval(() => {
    if (day === new Date().toDateString()) return;
    day = new Date().toDateString();
    tell({ sessionIds: [], listIds: [], projects: [], everything: true });
  }, 1000);
}

export async function followChanges(): Promise<void> {
  followDays();
  if (isDesktop) {
    await events.changed.listen((event) => tell(event.payload));
    // Whatever changed before we listened.
    tell({ sessionIds: [], listIds: [], projects: [], everything: true });
    return;
  }
  for (;;) {
    await readStream().catch(() => undefined);
    connection.lost = true;
    await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
  }
}

/** `EventSource` cannot send the token. */
async function readStream(): Promise<void> {
  const response = await fetch("/ui/changes", { headers: authorization() });
  // A restarted server has a new token. Fetching anything again brings up the form for it.
  if (response.status === 401) tell({ sessionIds: [], listIds: [], projects: [], everything: false });
  if (!response.ok || !response.body) return;
  connection.lost = false;
  const parser = createParser({ onEvent: (event) => tell(JSON.parse(event.data) as Change) });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) parser.feed(chunk.value);
}
