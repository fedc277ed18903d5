import { SvelteMap } from "svelte/reactivity";

import type { ApiError, Change } from "../api/bindings";
import { onChange } from "../api/changes.svelte";
import { asApiError } from "../api/errors";

/** Runs `work` now, or once more after the run under way: a burst of changes costs two fetches. */
export function coalesced(work: () => Promise<void>): () => void {
  let running = false;
  let wanted = false;
  async function run(): Promise<void> {
    wanted = true;
    if (running) return;
    running = true;
    while (wanted) {
      wanted = false;
      await work();
    }
    running = false;
  }
  return () => void run();
}

/** Why something on screen could not be fetched again, by what fetches it. The status bar shows it. */
export const staleness = new SvelteMap<object, string>();
addEventListener("hashchange", () => staleness.clear());

/** Returns the error. What is gone is no failure: its screen says so. */
export function noteOutcome(fetcher: object, isShown: boolean, error?: ApiError): ApiError | undefined {
  if (error && isShown && error.code !== "NOT_FOUND") staleness.set(fetcher, error.message);
  else staleness.delete(fetcher);
  return error;
}

/** An answer from the core that is fetched again when it changes. The old one shows meanwhile. */
export class Live<T> {
  value: T | undefined = $state.raw();
  error: ApiError | undefined = $state.raw();
  readonly reload: () => void;

  constructor(fetch: () => Promise<T>, isAffected: (change: Change) => boolean = () => true) {
    this.reload = coalesced(async () => {
      try {
        this.value = await fetch();
        this.error = noteOutcome(this, true);
      } catch (thrown) {
        this.error = noteOutcome(this, this.value !== undefined, asApiError(thrown));
      }
    });
    this.reload();
    onChange((change) => isAffected(change) && this.reload());
  }
}
