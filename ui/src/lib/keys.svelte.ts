/** Keyboard shortcuts. Each component names its own, and the one mounted last wins a key. */

/** Keys as in `KeyboardEvent.key`, after `alt+`, or `mod+` for Cmd on macOS and Ctrl elsewhere. */
type Bindings = Record<string, () => void>;

let stack: Bindings[] = [];

export const isMac: boolean = navigator.userAgent.includes("Mac");
export const MOD: string = isMac ? "⌘" : "Ctrl";

export function useKeys(bindings: Bindings): void {
  // Added at once and not in the effect, which runs for a child before its parent.
  stack = [bindings, ...stack];
  $effect(() => () => (stack = stack.filter((other) => other !== bindings)));
}

/** Tells the styles whether the keyboard or the mouse is in use. */
export function noteInput(event: Event): void {
  document.documentElement.toggleAttribute("data-by-key", event instanceof KeyboardEvent);
}

export function handleKey(event: KeyboardEvent): void {
  // Many layouts need Alt or AltGr to type a bracket, so Alt only counts with a named key.
  const withAlt = event.altKey && event.key.length > 1;
  // On macOS, Ctrl+K and Ctrl+O edit text.
  const [mod, otherMod] = isMac ? [event.metaKey, event.ctrlKey] : [event.ctrlKey, event.metaKey];
  const withMod = mod && !event.altKey;
  const isTyping =
    event.target instanceof HTMLElement &&
    event.target.matches("input:not([type=checkbox]), select, textarea");
  if (otherMod && !event.altKey) return;
  if (event.defaultPrevented || (isTyping && !withMod) || document.querySelector("dialog[open]")) return;

  const name = withMod ? `mod+${event.key.toLowerCase()}` : `${withAlt ? "alt+" : ""}${event.key}`;
  const action = stack.find((bindings) => name in bindings)?.[name];
  if (!action) return;
  event.preventDefault();
  // A key that is held a moment too long would dismiss one row after another.
  if (!(event.repeat && ["x", "d"].includes(name))) action();
}
