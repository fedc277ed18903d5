/** What the person can ask for from any screen. The desktop and a browser each do it their way. */
import { commands, events, type Arrival, type Export, type SessionState } from "../api/bindings";
import { isDesktop } from "../api/transport";
import { counted } from "../lib/format";
import { NOW_HREF, placeHref, route } from "../lib/route.svelte";
import { attempt, toasts } from "./toasts.svelte";

interface Dialogs {
  path: boolean;
  keys: boolean;
  search: boolean;
  /** As it was when its request was opened. */
  request?: SessionState;
}

export const dialogs: Dialogs = $state({ path: false, keys: false, search: false });

/** Opens what was recognised, and returns why the rest was not. */
export async function tryPaths(paths: string[], stayInDemo = false): Promise<string[]> {
  if (paths.length === 0) return [];
  const { sessionIds, listIds, projects, errors, problems, place } = await commands.openPaths(paths);
  // The demo forgets everything, and a person's own folder should be remembered.
  if (place && !stayInDemo && (await commands.status()).demo) {
    await commands.setDemo(false);
    return tryPaths(paths);
  }
  if (place) {
    toasts.all = [];
    const kinds = Object.entries({ session: sessionIds, "task list": listIds, plan: projects });
    const counts = kinds.filter(([, ids]) => ids.length > 0).map(([noun, ids]) => counted(ids.length, noun));
    if (counts.length > 0) route.go(placeHref(place));
    // One thing alone is plain to see.
    if (kinds.flatMap(([, ids]) => ids).length !== 1)
      toasts.notice(
        `Opened ${new Intl.ListFormat("en-GB").format(counts) || "the folder, which is empty so far"}.`,
      );
  }
  for (const { path, message } of place ? problems : []) toasts.lasting(`${path}: ${message}`);
  return errors.map((error) => error.message);
}

export async function openPaths(paths: string[], stayInDemo = false): Promise<void> {
  for (const message of await tryPaths(paths, stayInDemo)) toasts.error(message);
}

/** Does what the launch, a later launch, the tray or a notification asks of the window. */
export async function followRequests(): Promise<void> {
  async function take(): Promise<void> {
    for (const request of await commands.takeRequests()) {
      if (request.action === "open") await openPaths(request.paths, request.inDemo);
      else {
        route.go(placeHref(request.place));
        if (request.arrival) tell(request.arrival);
      }
    }
  }
  await events.summoned.listen(() => attempt(take));
  await take();
}

function tell({ reached, message, command }: Arrival): void {
  if (command !== null)
    toasts.lasting(message, { label: "Copy the command to go back", run: () => copy(command, command) });
  else if (reached === "nothing") toasts.lasting(message);
  else toasts.notice(message);
}

/** With no id, goes to whoever has waited longest. */
export function goToAgent(id: string | null): void {
  attempt(async () => tell(await commands.go(id)));
}

export function checkFolders(): void {
  attempt(async () => {
    const { read, unchanged } = await commands.sync();
    toasts.notice(`Checked ${counted(read + unchanged, "session")}; ${read || "none"} had changed.`);
  });
}

export function copy(text: string, what: string): void {
  attempt(async () => {
    await navigator.clipboard.writeText(text);
    toasts.notice(`Copied ${what}`);
  });
}

/** In a browser. The desktop asks where to save. */
export function download({ content, fileName, mediaType }: Export): void {
  const href = URL.createObjectURL(new Blob([content], { type: mediaType }));
  Object.assign(document.createElement("a"), { href, download: fileName }).click();
  URL.revokeObjectURL(href);
}

export function openEditor(url: string): void {
  if (isDesktop) attempt(() => commands.openLink(url));
  else location.assign(url);
}

/** A browser's picker never reveals a path, so there the person types one. */
export function chooseFolder(): void {
  if (isDesktop) attempt(async () => openPaths(await commands.pickFolders()));
  else dialogs.path = true;
}

export function setDemo(on: boolean): void {
  attempt(async () => {
    if (!["boards", "plans", "sessions"].includes(route.path[0] ?? "")) route.go(NOW_HREF);
    await commands.setDemo(on);
  });
}

/** Web links open in the person's browser, never in place of the app. */
export function openWebLink(event: MouseEvent): void {
  const link = event.target instanceof Element ? event.target.closest("a[href^='http' i]") : null;
  if (!(link instanceof HTMLAnchorElement)) return;
  event.preventDefault();
  if (isDesktop) attempt(() => commands.openLink(link.href));
  else open(link.href, "_blank", "noopener,noreferrer");
}
