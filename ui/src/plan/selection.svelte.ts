/** The task on show. It is followed when the plan is renumbered, so that a note never turns to another task. */
import type { Plan, PlanTask } from "../api/bindings";
import { findAgain, identities, type Identity } from "./identity";
import { keyOf, placed, unsent } from "./unsent.svelte";

interface Asked {
  plan: Plan;
  /** The task's key, as the address gives it. */
  wanted: string | undefined;
  isLogging: boolean;
}

interface Shown {
  task: PlanTask;
  identity: Identity;
  /** It stays the same while the task is shown. */
  unsentKey: string;
}

export class Selection {
  #round = $state(0);
  #last: { shown: Shown | undefined; wanted: string | undefined; round: number } | undefined;
  readonly shown: Shown | undefined;

  constructor(asked: () => Asked) {
    this.shown = $derived.by(() => {
      const [{ wanted }, round, last] = [asked(), this.#round, this.#last];
      const isSame =
        last?.round === round &&
        (wanted === last.wanted || (wanted !== undefined && wanted === last.shown?.task.key));
      this.#last = { shown: pick(asked(), isSame ? last.shown : undefined), wanted, round };
      return this.#last.shown;
    });
  }

  /** Goes by the address alone again. */
  forget(): void {
    this.#round++;
  }
}

function pick({ plan, wanted, isLogging }: Asked, old: Shown | undefined): Shown | undefined {
  const all = identities(plan.tasks);
  const same = old && findAgain(all, old.identity);
  const found = all.find(([task]) => (same ? task === same : task.key === wanted));
  // One that has left the file stays on screen for as long as it is written about.
  const isInUse = (key: string): boolean =>
    isLogging || unsent.get(key).text !== "" || document.activeElement instanceof HTMLTextAreaElement;
  if (!found || (old && !same && isInUse(old.unsentKey))) return old;
  const [task, identity] = found;
  const withText = placed(plan.project, plan).find((text) => text.task === task);
  return { task, identity, unsentKey: withText?.key ?? (same ? old.unsentKey : keyOf(plan, identity)) };
}
