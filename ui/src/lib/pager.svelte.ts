import { untrack } from "svelte";
import type { Attachment } from "svelte/attachments";

import type { ApiError } from "../api/bindings";
import { asApiError } from "../api/errors";
import { coalesced, noteOutcome } from "./live.svelte";

export interface Page<T> {
  items: T[];
  total: number;
}

/** A long list from the core, of which only the pages near the screen are held. */
export class Pager<T> {
  /** Undefined until the first page has come. */
  total: number | undefined = $state();
  error: ApiError | undefined = $state.raw();

  #pages: Record<number, T[]> = $state.raw({});
  /** The pages that were fetched since the last change. */
  #fresh: number[] = [];
  /** The indexes of the rows on screen. */
  #shown: number[] = [];

  constructor(
    readonly fetch: (offset: number, limit: number) => Promise<Page<T>>,
    readonly pageSize: number,
    /** Called while the old rows are still held. */
    readonly beforeChange?: () => void,
  ) {
    this.#load();
  }

  at(index: number): T | undefined {
    return this.#pages[this.#pageOf(index)]?.[index % this.pageSize];
  }

  /** The index of the first held item that matches. */
  find(matches: (item: T) => boolean): number | undefined {
    for (const [page, items] of Object.entries(this.#pages)) {
      const found = items.findIndex(matches);
      if (found >= 0) return Number(page) * this.pageSize + found;
    }
    return undefined;
  }

  /** Attached to a row, this keeps its page loaded. */
  showing(index: number): Attachment {
    return () => {
      this.#shown.push(index);
      untrack(this.#load);
      return () => void this.#shown.splice(this.#shown.indexOf(index), 1);
    };
  }

  /** Fetches what is on screen again. The old rows stay until the new ones are here. */
  reload(): void {
    this.#fresh = [];
    this.#load();
  }

  #pageOf(index: number): number {
    return Math.floor(Math.max(0, index) / this.pageSize);
  }

  /** Half a page either way is fetched ahead, so that scrolling seldom meets a gap. */
  #wanted(): number[] {
    const ahead = this.pageSize / 2;
    const indexes = this.#shown.length > 0 ? this.#shown : [0];
    const last = this.total === undefined ? Infinity : this.total - 1;
    const pages = indexes.flatMap((index) =>
      [index - ahead, index + ahead].map((near) => this.#pageOf(Math.min(near, last))),
    );
    return pages.filter((page, at) => pages.indexOf(page) === at);
  }

  #load = coalesced(async () => {
    const missing = this.#wanted().filter((page) => !this.#fresh.includes(page));
    if (missing.length === 0) return;
    this.#fresh.push(...missing);
    try {
      const fetched = await Promise.all(
        missing.map((page) => this.fetch(page * this.pageSize, this.pageSize)),
      );
      const wanted = this.#wanted();
      const isNear = (page: number): boolean => wanted.some((near) => Math.abs(near - page) <= 2);
      const kept = Object.entries(this.#pages).filter(([page]) => isNear(Number(page)));
      const added = missing.map((page, at) => [page, fetched[at]?.items ?? []] as const);
      this.beforeChange?.();
      this.#pages = Object.fromEntries([...kept, ...added]);
      this.#fresh = this.#fresh.filter((page) => page in this.#pages);
      this.total = fetched.at(-1)?.total;
      this.error = noteOutcome(this, true);
    } catch (thrown) {
      this.#fresh = [];
      this.error = noteOutcome(this, this.total !== undefined, asApiError(thrown));
    }
  });
}
