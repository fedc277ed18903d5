/** The drafting and appending of one note. Both go on when the person looks at another task. */
import { commands, type Drafted, type NoteOrigin, type NoteTarget } from "../api/bindings";
import { asApiError } from "../api/errors";
import { attempt, toasts } from "../shell/toasts.svelte";
import { unsent } from "./unsent.svelte";

const all: Record<string, Sending | undefined> = {};

export class Sending {
  /** `reviewing` shows what a model would be sent, and `drafting` waits for its answer. */
  step: "typing" | "reviewing" | "drafting" | "appending" = $state("typing");
  research = $state(false);
  drafted: Drafted | undefined = $state.raw();
  error = $state("");
  /** Without its form, an outcome is told in a toast. */
  isOnScreen = false;
  #ticket: string | undefined;

  private constructor(readonly key: string) {}

  static of(key: string): Sending {
    return (all[key] ??= new Sending(key));
  }

  fail(thrown: unknown): void {
    this.error = typeof thrown === "string" ? thrown : asApiError(thrown).message;
    if (!this.isOnScreen) toasts.error(this.error);
  }

  review(): void {
    [this.step, this.error] = ["reviewing", ""];
  }

  async draft(target: NoteTarget): Promise<void> {
    const ticket = (this.#ticket = `${Date.now()}-${Math.random()}`);
    const { text, typed } = unsent.get(this.key);
    this.step = "drafting";
    const outcome = await commands
      .draftNote(target, text, this.research, ticket)
      .catch((thrown: unknown) => asApiError(thrown).message);
    if (this.#ticket !== ticket) return;
    [this.#ticket, this.step] = [undefined, "typing"];
    if (typeof outcome === "string") return this.fail(outcome);
    if (outcome.text === "") return this.fail("The model's answer was empty. Your text is unchanged.");
    this.drafted = outcome;
    unsent.replace(this.key, { text: outcome.text, typed: typed ?? text });
    if (!this.isOnScreen) toasts.lasting(`The draft for ${target.id} is ready in its form.`);
  }

  cancelDraft(): void {
    const ticket = this.#ticket;
    [this.#ticket, this.step] = [undefined, "typing"];
    if (ticket !== undefined) attempt(() => commands.cancelDraft(ticket));
  }

  /** Returns whether it was written. The text stays if it was not. */
  async append(target: NoteTarget, origin: NoteOrigin | null): Promise<boolean> {
    const { text, typed } = unsent.get(this.key);
    [this.step, this.error] = ["appending", ""];
    try {
      // A change that was still waiting would bring the text back after the core has cleared it.
      await unsent.save();
      await commands.appendNote(target, text, typed, origin, this.key);
      unsent.set(this.key, null);
      this.drafted = undefined;
      toasts.notice(`Appended to ${target.id}.`);
      return true;
    } catch (thrown) {
      this.fail(thrown);
      return false;
    } finally {
      this.step = "typing";
    }
  }
}
