<!--
@component A long list of which only the rows on screen exist. j and k move the focus from row to
row, to the element in each that has `data-row`.
-->
<script lang="ts" module>
  import type { CacheSnapshot } from "virtua";

  /** Where each named list was left, so that going back returns to the same place. */
  const places: Record<string, { offset: number; cursor: number; count: number; sizes: CacheSnapshot }> = {};
</script>

<script lang="ts">
  import { onMount, type Snippet, untrack } from "svelte";
  import { Virtualizer, type VirtualizerHandle } from "virtua/svelte";

  import { useKeys } from "../lib/keys.svelte";

  interface Props {
    count: number;
    label: string;
    row: Snippet<[number]>;
    /** A guess, for the rows that have not been measured. */
    rowHeight: number;
    rememberAs?: string;
    /** The row to open at, in place of a remembered one. */
    start?: number;
    /** New rows come in at the top, and must not push those that are being read. */
    keepsPlace?: boolean;
    /** For rows that Tab does not reach, so that the keyboard can still scroll them. */
    isTabStop?: boolean;
    onscroll?: () => void;
  }

  let {
    count,
    label,
    row,
    rowHeight,
    rememberAs,
    start,
    keepsPlace = false,
    isTabStop = false,
    onscroll,
  }: Props = $props();

  const place = untrack(() => (start === undefined && rememberAs ? places[rememberAs] : undefined));
  let scroller: HTMLElement | undefined = $state();
  let list: VirtualizerHandle | undefined = $state();
  let isScrolled = $state(false);
  let cursor = $state(place?.cursor ?? -1);
  const indexes = $derived(Array.from({ length: count }, (_, index) => index));

  /** The first and last rows on screen. */
  export function visible(): [number, number] {
    if (!list) return [0, 0];
    const top = list.getScrollOffset();
    return [list.findItemIndex(top + 2), list.findItemIndex(top + list.getViewportSize() - 2)];
  }

  export function scrollTo(index: number, align: "start" | "end" | "nearest" = "start"): void {
    list?.scrollToIndex(Math.min(index, count - 1), { align });
  }

  export function scrollBy(pixels: number): void {
    list?.scrollBy(pixels);
  }

  export function focus(index: number, align: "start" | "nearest" = "nearest"): void {
    keepFocusOn(Math.max(0, Math.min(index, count - 1)));
    scrollTo(cursor, align);
  }

  /** Moves the focus without scrolling. */
  export function keepFocusOn(index: number): void {
    cursor = index;
    focusWhenShown(index, 30);
  }

  /** Has j and k go on from this row. */
  export function startFrom(index: number): void {
    cursor = index;
    scrollTo(index, "nearest");
  }

  export function move(step: 1 | -1): void {
    const [first, last] = visible();
    focus(cursor >= first - 1 && cursor <= last + 1 && cursor >= 0 ? cursor + step : first);
  }

  /** A row cannot take the focus until it has been loaded and measured. */
  function focusWhenShown(index: number, framesLeft: number): void {
    const element = scroller?.querySelector<HTMLElement>(`[data-index="${index}"] [data-row]`);
    element?.focus({ preventScroll: true });
    if (document.activeElement !== element && framesLeft > 0) {
      requestAnimationFrame(() => cursor === index && focusWhenShown(index, framesLeft - 1));
    }
  }

  function remember(): void {
    if (list && rememberAs)
      places[rememberAs] = { offset: list.getScrollOffset(), cursor, count, sizes: list.getCache() };
  }

  function noteFocus(index: number): void {
    cursor = index;
    remember();
  }

  onMount(() => {
    if (start !== undefined) scrollTo(start);
    else if (place && place.offset > 0) list?.scrollTo(place.offset);
    // So that the arrow and page keys scroll it without a click first.
    if (document.activeElement === document.body) scroller?.focus();
  });

  useKeys({ j: () => move(1), k: () => move(-1) });
</script>

<!-- svelte-ignore a11y_no_noninteractive_tabindex (so that keys can scroll it) -->
<div class="scroller" role="list" aria-label={label} tabindex={isTabStop ? 0 : -1} bind:this={scroller}>
  <Virtualizer
    bind:this={list}
    data={indexes}
    itemSize={rowHeight}
    bufferSize={400}
    shift={keepsPlace && isScrolled}
    cache={place?.count === count ? place.sizes : undefined}
    keepMounted={cursor >= 0 && cursor < count ? [cursor] : []}
    onscroll={(offset) => {
      isScrolled = offset > 0;
      remember();
      onscroll?.();
    }}
  >
    {#snippet children(index: number)}
      <div role="listitem" data-index={index} onfocusin={() => noteFocus(index)}>{@render row(index)}</div>
    {/snippet}
  </Virtualizer>
</div>

<style>
  .scroller {
    flex: 1;
    overflow-y: auto;
    outline: none;
    contain: strict;
    overflow-anchor: none;
  }
</style>
