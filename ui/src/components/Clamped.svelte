<!-- @component Shows the start of a long text, or the part that was searched for, and more of it when asked. -->
<script lang="ts">
  import type { Snippet } from "svelte";

  import { counted } from "../lib/format";
  import { placeIn, useSought } from "../lib/sought";

  let {
    text: whole,
    lines,
    children,
  }: { text: string; lines: number; children: Snippet<[string]> } = $props();

  /** Bounds a text of few but enormous lines, too. */
  const CHARS_PER_LINE = 400;
  const LINES_PER_CLICK = 2000;

  const sought = useSought();
  /** Where the part on show begins. */
  let start = $derived.by(() => {
    const at = placeIn(whole, sought());
    const before = whole.slice(0, Math.max(0, at)).split("\n");
    if (before.length <= lines && at < (lines - 1) * CHARS_PER_LINE) return 0;
    return at - Math.min(before.slice(-Math.ceil(lines / 3)).join("\n").length, (lines * CHARS_PER_LINE) / 3);
  });
  const text = $derived(whole.slice(start));

  let clicks = $state(0);
  const limit = $derived(lines + clicks * LINES_PER_CLICK);
  const all = $derived(text.trimEnd().split("\n"));
  // A button that hides two lines saves nothing.
  const head = $derived(all.length > limit + 2 ? all.slice(0, limit) : all);
  const shown = $derived(head.join("\n").slice(0, limit * CHARS_PER_LINE));
  const linesLeft = $derived(all.length - head.length);
</script>

{#if start > 0}<button class="more link" onclick={() => ((start = 0), clicks++)}>
    Show from the start
  </button>{/if}
{@render children(shown)}
{#if shown.length < text.trimEnd().length}
  <button class="more link" onclick={() => clicks++}>
    {linesLeft > 0 ? `Show ${counted(Math.min(linesLeft, LINES_PER_CLICK), "more line")}` : "Show more"}
  </button>
{/if}

<style>
  .more {
    display: block;
    padding: 4px var(--inset, 0);
    font-size: 12px;
  }
</style>
