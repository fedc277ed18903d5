import { commands } from "../api/bindings";
import { counted } from "../lib/format";
import { attempt, toasts } from "../shell/toasts.svelte";

/** `version` is that of the diff on screen, so that no edit is accepted unseen. */
export function accept(id: string, version: string | null = null): void {
  attempt(async () => {
    await commands.accept(id, true, version);
    toasts.notice("Accepted the changes", () => attempt(() => commands.accept(id, false, null)));
  });
}

export function acceptAll(ids: string[]): void {
  attempt(async () => {
    await commands.acceptAll(ids, true);
    toasts.notice(`Accepted the changes of ${counted(ids.length, "session")}`, () =>
      attempt(() => commands.acceptAll(ids, false)),
    );
  });
}
