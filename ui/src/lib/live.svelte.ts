import type { ApiError, Change } from "../api/bindings";
import { onChange } from "../api/changes.svelte";
import { asApiError } from "../api/transport";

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

/** An answer from the core that is fetched again when it changes. The old one shows meanwhile. */
export class Live<T> {
  value: T | undefined = $state.raw();
  error: ApiError | undefined = $state.raw();
  readonly reload: () => void;

  constructor(fetch: () => Promise<T>, isAffected: (change: Change) => boolean = () => true) {
    this.reload = coalesced(async () => {
      try {
        this.value = await fetch();
        this.error = undefined;
      } catch (thrown) {
        this.error = asApiError(thrown);
      }
    });
    this.reload();
    onChange((change) => isAffected(change) && this.reload());
  }
}
