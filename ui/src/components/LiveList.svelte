<!-- @component A long list from the core, with rows of one height, that follows every change. -->
<script lang="ts" generics="T">
  import { onDestroy, type Snippet, untrack } from "svelte";

  import type { Change } from "../api/bindings";
  import { onChange } from "../api/changes.svelte";
  import { type Page, Pager } from "../lib/pager.svelte";
  import { LIST_ROW_PIXELS } from "../lib/sizes";
  import Pending from "./Pending.svelte";
  import VirtualList from "./VirtualList.svelte";

  interface Props {
    label: string;
    rememberAs: string;
    rowHeight?: number;
    pageSize: number;
    fetch: (offset: number, limit: number) => Promise<Page<T>>;
    isAffected?: (change: Change) => boolean;
    idOf: (item: T) => string;
    item: Snippet<[T]>;
    empty: Snippet;
  }

  let {
    label,
    rememberAs,
    rowHeight = LIST_ROW_PIXELS,
    pageSize,
    fetch,
    isAffected = () => true,
    idOf,
    item,
    empty,
  }: Props = $props();

  const items = untrack(() => new Pager(fetch, pageSize, notePlace));

  let list: VirtualList | undefined = $state();
  /** The rows that were at the top of the screen and under the focus when a change came. */
  let anchor: { id: string; index: number } | undefined;
  let focusedId: string | undefined;

  /** How long after the pointer's last move a person may still be about to click. */
  const AIMING_MILLIS = 1000;
  let pointerMovedAt = -Infinity;
  let postponed: ReturnType<typeof setTimeout> | undefined;

  /** A change can sort the rows anew, so it waits while the person is aiming at one. */
  function reload(): void {
    clearTimeout(postponed);
    const wait = pointerMovedAt + AIMING_MILLIS - performance.now();
    if (wait > 0) postponed = setTimeout(reload, wait);
    else items.reload();
  }

  onChange((change) => isAffected(change) && reload());
  onDestroy(() => clearTimeout(postponed));

  function notePlace(): void {
    const index = list?.visible()[0] ?? 0;
    const top = items.at(index);
    anchor = index > 0 && top !== undefined ? { id: idOf(top), index } : undefined;
    focusedId = document.activeElement?.closest<HTMLElement>("[data-item]")?.dataset.item;
  }

  // A row that comes in above must not push the rows that are being read, or take the focus.
  $effect(() => {
    const indexOf = (id: string | undefined): number | undefined => items.find((item) => idOf(item) === id);
    const [top, focused] = [indexOf(anchor?.id), indexOf(focusedId)];
    untrack(() => {
      // One that jumped to the top is not followed there.
      if (anchor && top !== undefined && top > anchor.index) list?.scrollBy((top - anchor.index) * rowHeight);
      const stillHasFocus =
        document.activeElement?.closest<HTMLElement>("[data-item]")?.dataset.item === focusedId;
      if (focused !== undefined && !stillHasFocus) list?.keepFocusOn(focused);
      anchor = focusedId = undefined;
    });
  });

  export function focusFirst(): void {
    list?.focus(0);
  }
</script>

{#if items.total === undefined}
  <Pending error={items.error} retry={() => items.reload()} />
{:else if items.total === 0}
  {@render empty()}
{:else}
  <VirtualList bind:this={list} {label} count={items.total} {rowHeight} {rememberAs}>
    {#snippet row(index: number)}
      {const shown = $derived(items.at(index))}
      <div
        role="presentation"
        onpointermove={() => (pointerMovedAt = performance.now())}
        style:height="{rowHeight}px"
        data-item={shown && idOf(shown)}
        {@attach items.showing(index)}
      >
        {#if shown}{@render item(shown)}{/if}
      </div>
    {/snippet}
  </VirtualList>
{/if}
