/** The time, often enough for "3m ago" to stay true. */
export const clock = $state({ now: Date.now() });

setInterval(() => (clock.now = Date.now()), 20_000);
