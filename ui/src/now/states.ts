import { commands, type Now, type SessionState, type State } from "../api/bindings";
import { attempt, toasts } from "../shell/toasts.svelte";

export function isLive(state: State): boolean {
  return state === "needsYou" || state === "stalled" || state === "working";
}

export function inStates(now: Now | undefined, ...states: State[]): SessionState[] {
  return now?.sessions.filter((session) => states.includes(session.state)) ?? [];
}

export function dismiss(keys: string[], what: string): void {
  attempt(async () => {
    await commands.dismiss(keys, true);
    toasts.notice(`Dismissed ${what}`, () => attempt(() => commands.dismiss(keys, false)));
  });
}
