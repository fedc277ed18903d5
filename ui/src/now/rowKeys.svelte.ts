/** The keys of a page whose rows are all there, as opposed to a virtual list's. */
import { useKeys } from "../lib/keys.svelte";

const rows = (): HTMLElement[] => [...document.querySelectorAll<HTMLElement>("main [data-row]")];
const itemOf = (element: Element | null): HTMLElement | null =>
  element?.closest<HTMLElement>("[data-key]") ?? null;

function focusedIndex(): number {
  const item = itemOf(document.activeElement);
  return rows().findIndex((row) => row === document.activeElement || item?.contains(row));
}

function move(step: 1 | -1): void {
  const all = rows();
  all[Math.max(0, Math.min(focusedIndex() + step, all.length - 1))]?.focus();
}

function press(selector: string): void {
  itemOf(document.activeElement)?.querySelector<HTMLElement>(selector)?.click();
}

/** `data` is what the rows are drawn from. The focus follows its row from group to group, or passes to the next. */
export function useRowKeys(data: () => unknown): void {
  useKeys({
    j: () => move(1),
    k: () => move(-1),
    x: () => press("[data-dismiss]"),
    o: () => press("[data-way-back]"),
  });

  let focused: { key: string | undefined; index: number } | undefined;
  $effect.pre(() => {
    data();
    const item = itemOf(document.activeElement);
    focused = item ? { key: item.dataset.key, index: focusedIndex() } : undefined;
  });
  $effect(() => {
    data();
    if (!focused || document.activeElement !== document.body) return;
    const [{ key, index }, all] = [focused, rows()];
    (all.find((row) => itemOf(row)?.dataset.key === key) ?? all[index] ?? all.at(-1))?.focus({
      preventScroll: true,
    });
  });
}
