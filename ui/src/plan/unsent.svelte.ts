import { commands, type NoteOrigin, type NoteTarget } from "../api/bindings";
import { asApiError } from "../api/transport";
import { coalesced } from "../lib/live.svelte";

interface Kept {
  text: string;
  typed: string | null;
}

/** Those with an append under way, which goes on when the person looks at another task. */
const busy: Record<string, Unsent | undefined> = {};

/** A note's text until it is sent. The core keeps it, so that it outlives the form and the app. */
export class Unsent {
  text = $state("");
  /** What the person typed, once a model has replaced it. */
  typed: string | null = $state(null);
  isAppending = $state(false);
  error = $state("");

  private constructor(readonly key: string) {}

  static of(key: string): Unsent {
    return busy[key] ?? new Unsent(key);
  }

  async showingErrors(work: () => Promise<void>): Promise<void> {
    await work().catch((thrown: unknown) => (this.error = asApiError(thrown).message));
  }

  async load(): Promise<void> {
    const kept = busy[this.key] ? null : await commands.unsentText(this.key);
    if (kept !== null && this.text === "")
      ({ text: this.text, typed: this.typed } = JSON.parse(kept) as Kept);
  }

  set(text: string, typed: string | null = this.typed): void {
    [this.text, this.typed] = [text, typed];
    this.#keepSoon();
  }

  /** Returns whether it was written. The text stays if it was not. */
  async append(target: NoteTarget, origin: NoteOrigin | null): Promise<boolean> {
    [this.isAppending, this.error, busy[this.key]] = [true, "", this];
    await this.showingErrors(async () => {
      await commands.appendNote(target, this.text, this.typed, origin);
      this.set("", null);
      await this.#keep();
    });
    [this.isAppending, busy[this.key]] = [false, undefined];
    return this.text === "";
  }

  async #keep(): Promise<void> {
    const kept: Kept = { text: this.text, typed: this.typed };
    await commands.keepUnsentText(
      this.key,
      kept.text === "" && kept.typed === null ? "" : JSON.stringify(kept),
    );
  }

  #keepSoon = coalesced(() => this.showingErrors(() => this.#keep()));
}
