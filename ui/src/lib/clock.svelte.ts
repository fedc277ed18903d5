import { createSubscriber } from "svelte/reactivity";

/** The time, anew every so often, for as long as something on screen reads it. */
function ticking(everyMs: number): { readonly now: number } {
  const subscribe = createSubscriber((update) => {
    const timer = setInterval(update, everyMs);
    return () => clearInterval(timer);
  });
  return {
    get now(): number {
      subscribe();
      return Date.now();
    },
  };
}

/** Often enough for "3m ago" to stay true. */
export const clock = ticking(20_000);
export const stopwatch = ticking(1000);
