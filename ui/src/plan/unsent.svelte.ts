/** The text of notes that have not been sent. The core keeps it, so that it outlives the form and the app. */
import { commands, type Plan, type PlanTask } from "../api/bindings";
import { coalesced } from "../lib/live.svelte";
import { findAgain, identities, type Identity } from "./identity";

export interface Version {
  text: string;
  /** What the person asked for, if a model wrote the text. */
  typed: string | null;
}

export interface Unsent extends Version {
  /** The versions that a draft, or going back from one, took out of the form. The latest comes last. */
  others: Version[];
}

/** What a key says, as JSON, of the task that the text was typed for. */
export interface Address extends Identity {
  project: string;
  tag: string;
}

/** Until the core has it, a change is kept in the browser under this and its key. */
const WAITING = "unsent:";

function parse<T>(json: string | undefined): Partial<T> {
  try {
    return (JSON.parse(json ?? "") as Partial<T> | null) ?? {};
  } catch {
    return {};
  }
}

class UnsentNotes {
  /** Each as JSON, by its key. An empty one is none. */
  #saved: Record<string, string | undefined> = $state.raw({});
  #waiting: Record<string, string> = $state.raw({});
  #saving: Promise<void> = Promise.resolve();
  isLoaded = $state(false);

  constructor() {
    const left = Object.keys(localStorage).filter((name) => name.startsWith(WAITING));
    this.#waiting = Object.fromEntries(
      left.map((name) => [name.slice(WAITING.length), localStorage.getItem(name) ?? ""]),
    );
    // Another tab has handed its change to the core, or another window may have.
    addEventListener("storage", (event) => event.newValue === null && this.sync());
    addEventListener("focus", () => this.sync());
  }

  /** Those that have text. */
  get keys(): string[] {
    return Object.keys({ ...this.#saved, ...this.#waiting }).filter(
      (key) => this.get(key).text.trim() !== "",
    );
  }

  get(key: string): Unsent {
    const { text = "", typed = null, others } = parse<Unsent>(this.#waiting[key] ?? this.#saved[key]);
    return { text, typed, others: others ?? (typed === null ? [] : [{ text: typed, typed: null }]) };
  }

  set(key: string, unsent: Unsent | null): void {
    const json = unsent && (unsent.text !== "" || unsent.others.length > 0) ? JSON.stringify(unsent) : "";
    this.#waiting = { ...this.#waiting, [key]: json };
    this.sync();
    localStorage.setItem(WAITING + key, json);
  }

  /** Puts another version in the form, and keeps the one that was there. */
  replace(key: string, version: Version): void {
    const { text, typed, others } = this.get(key);
    const kept = [...others, { text, typed }].filter(
      (other) => other.text !== version.text && other.text.trim() !== "",
    );
    this.set(key, { ...version, others: kept });
  }

  /** Text that is there already stays in front. */
  move(from: string, to: string): void {
    const [moved, there] = [this.get(from), this.get(to)];
    const text = [there.text, moved.text].filter((part) => part !== "").join("\n\n");
    this.set(to, { ...moved, text, others: [...there.others, ...moved.others] });
    this.set(from, null);
  }

  /** Hands the waiting changes to the core, and fetches what it has. One runs at a time, so that none is overtaken. */
  save(): Promise<void> {
    const run = async (): Promise<void> => {
      for (const [key, json] of Object.entries(this.#waiting)) {
        await commands.keepUnsentText(key, json);
        this.#saved = { ...this.#saved, [key]: json };
        if (this.#waiting[key] !== json) continue;
        this.#waiting = Object.fromEntries(Object.entries(this.#waiting).filter(([other]) => other !== key));
        localStorage.removeItem(WAITING + key);
      }
      this.#saved = await commands.unsentTexts();
      this.isLoaded = true;
    };
    return (this.#saving = this.#saving.then(run, run));
  }

  /** After a failure the changes go on waiting, and the status bar says that the server is away. */
  readonly sync = coalesced(() => this.save().catch(() => undefined));
}

export const unsent = new UnsentNotes();

export function keyOf({ project, tag }: Plan, identity: Identity): string {
  return JSON.stringify({ project, tag, ...identity } satisfies Address);
}

export interface Placed {
  key: string;
  address: Partial<Address>;
  /** Missing if it is in another tag, or no longer certain. */
  task?: PlanTask;
}

/** A project's unsent texts, each with its task in `plan`. */
export function placed(project: string, plan: Plan | undefined): Placed[] {
  const all = identities(plan?.tasks ?? []);
  const own = unsent.keys.map((key) => ({ key, address: parse<Address>(key) }));
  return own
    .filter(({ address }) => address.project === project)
    .map(({ key, address }) => {
      const { tag, id = "", title, parentTitle = null, namesake = null } = address;
      const task =
        tag === plan?.tag && title !== undefined
          ? findAgain(all, { id, title, parentTitle, namesake })
          : undefined;
      return { key, address, task };
    });
}

/** Moves the text under `key` to a task's form. */
export function giveTo(plan: Plan, task: PlanTask, key: string): void {
  const identity = identities(plan.tasks).find(([other]) => other === task)?.[1];
  const own = placed(plan.project, plan).find((text) => text.task === task);
  if (identity) unsent.move(key, own?.key ?? keyOf(plan, identity));
}
