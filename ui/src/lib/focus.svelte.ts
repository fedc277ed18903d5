/** Keeps the focus from falling to the page, where the keyboard would have to start again from the top. */
import type { Attachment } from "svelte/attachments";

const isOnPage = (): boolean => document.activeElement === document.body || document.activeElement === null;

/**
 * For a panel that shows the task which the address names. It takes the focus when the person opens a task, and
 * gives it back to that task's row when it closes. A change in the task's file moves nothing.
 */
export function panelOf(key: () => string | undefined): Attachment<HTMLElement> {
  return (panel) => {
    let shown: string | undefined;
    $effect(() => {
      const [wanted, active] = [key(), document.activeElement];
      const wasChosen = active instanceof HTMLAnchorElement && active.hash === location.hash;
      if (wanted !== shown && wanted !== undefined && (shown === undefined || wasChosen || isOnPage()))
        panel.focus({ preventScroll: true });
      shown = wanted;
    });
    return () => {
      if (isOnPage() || panel.contains(document.activeElement)) focusRow(shown);
    };
  };
}

/** The row of an item, or with none on screen, the current tab. */
export function focusRow(key?: string): void {
  const item = key === undefined ? null : document.querySelector(`main [data-key="${CSS.escape(key)}"]`);
  const row = item?.matches("[data-row]") ? item : item?.querySelector("[data-row]");
  const target = row ?? document.querySelector("main nav [aria-current]");
  if (target instanceof HTMLElement) target.focus({ preventScroll: true });
}

/** For a button that its own work takes away. The focus then goes to what held the button. */
export const handsOnFocus: Attachment<HTMLElement> = (button) => {
  const holder = button.parentElement;
  let wasPressed = false;
  button.addEventListener("click", () => (wasPressed = true));
  return () => {
    if (!holder || !wasPressed || !(isOnPage() || document.activeElement === button)) return;
    if (!holder.hasAttribute("tabindex")) holder.tabIndex = -1;
    holder.focus({ preventScroll: true });
  };
};
