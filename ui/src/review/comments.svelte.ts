import { SvelteMap } from "svelte/reactivity";

import { commands, type Comment, type Review } from "../api/bindings";
import { touches } from "../api/changes.svelte";
import { counted } from "../lib/format";
import { Live } from "../lib/live.svelte";
import { attempt, toasts } from "../shell/toasts.svelte";
import { keyOf } from "./rows";

const REST_MS = 300;

/** A session's review with its comments, which are saved as they are typed. */
export class Comments {
  readonly review: Live<Review>;
  /** The comment that is to take the focus when it is drawn. */
  opening: string | undefined = $state();
  readonly #id: string;
  /** Those that are being written, or are not yet saved. They stand in front of the stored ones. */
  readonly #typed = new SvelteMap<string, Comment>();
  #timer: ReturnType<typeof setTimeout> | undefined;

  readonly all: ReadonlyMap<string, Comment> = $derived.by(() => {
    const stored = (this.review.value?.comments ?? []).map((it): [string, Comment] => [keyOf(it), it]);
    return new SvelteMap([...stored, ...this.#typed]);
  });

  constructor(id: string) {
    this.#id = id;
    this.review = new Live(
      () => commands.review(id),
      (change) => touches(change, id),
    );
  }

  open(empty: Comment): void {
    this.opening = keyOf(empty);
    this.#typed.set(this.opening, this.all.get(this.opening) ?? empty);
  }

  type(comment: Comment): void {
    this.#typed.set(keyOf(comment), comment);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => attempt(() => this.#save([comment])), REST_MS);
  }

  /** If it cannot be saved, it stays on screen. */
  leave(key: string): void {
    const comment = this.#typed.get(key);
    if (!comment) return;
    clearTimeout(this.#timer);
    attempt(async () => {
      await this.#save([comment]);
      if (this.#typed.get(key) === comment && this.opening !== key) this.#typed.delete(key);
    });
  }

  remove(comments: Comment[]): void {
    clearTimeout(this.#timer);
    for (const comment of comments) this.#typed.delete(keyOf(comment));
    attempt(async () => {
      await this.#save(comments.map((comment) => ({ ...comment, text: "" })));
      toasts.notice(`Removed ${counted(comments.length, "comment")}`, () =>
        attempt(() => this.#save(comments)),
      );
    });
  }

  async #save(comments: Comment[]): Promise<void> {
    this.review.value = await commands.comment(this.#id, comments);
  }
}
