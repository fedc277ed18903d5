import { type ApiError, commands, type Hit, type SearchQuery } from "../api/bindings";
import { asApiError } from "../api/errors";

const PAGE_SIZE = 100;

/** The hits of one query. A pattern's come a slice at a time, and can be stopped between two. */
export class Results {
  hits: Hit[] = $state.raw([]);
  more = $state(false);
  isRunning = $state(false);
  error: ApiError | undefined = $state.raw();
  readonly #query: SearchQuery;
  #cursor = "";
  #run = 0;

  constructor(query: SearchQuery) {
    this.#query = query;
  }

  stop(): void {
    this.#run++;
    this.more ||= this.isRunning;
    this.isRunning = false;
  }

  /** Fetches one more page. */
  async extend(): Promise<void> {
    const [run, { regex }] = [++this.#run, this.#query];
    const wanted = regex
      ? this.hits.length + PAGE_SIZE
      : Math.max(PAGE_SIZE, 2 * this.hits.length, 2 * this.#asked);
    this.#asked = wanted;
    [this.isRunning, this.error] = [true, undefined];
    try {
      do {
        const limit = wanted - (regex ? this.hits.length : 0);
        const found = await commands.search({ ...this.#query, limit, cursor: this.#cursor });
        if (run !== this.#run) return;
        this.hits = regex ? found.hits.reduce(withHit, this.hits) : found.hits;
        [this.more, this.#cursor] = [found.more, found.next ?? ""];
      } while (this.#cursor && this.hits.length < wanted);
    } catch (thrown) {
      if (run !== this.#run) return;
      [this.error, this.more] = [asApiError(thrown), false];
    }
    this.isRunning = false;
  }

  /** How many hits the last page asked for. */
  #asked = 0;
}

/** A later slice may repeat a line of an earlier one. */
function withHit(hits: Hit[], hit: Hit): Hit[] {
  const first = hits.find(
    (it) => it.line !== null && it.foundIn === hit.foundIn && it.snippet === hit.snippet,
  );
  if (!first) return [...hits, hit];
  if (JSON.stringify(first.place) === JSON.stringify(hit.place)) return hits;
  const repeats = [...first.repeats, hit, ...hit.repeats].slice(0, 10);
  return hits.with(hits.indexOf(first), {
    ...first,
    repeats,
    repeatCount: first.repeatCount + hit.repeatCount + 1,
  });
}
