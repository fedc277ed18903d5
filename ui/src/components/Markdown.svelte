<script lang="ts">
  import { renderMarkdown } from "../lib/markdown";
  import Clamped from "./Clamped.svelte";

  let { text, lines = 150 }: { text: string; lines?: number } = $props();
</script>

<Clamped {text} {lines}>
  {#snippet children(shown: string)}
    <!-- eslint-disable-next-line svelte/no-at-html-tags -- escaped and sanitised by renderMarkdown -->
    <div class="prose">{@html renderMarkdown(shown)}</div>
  {/snippet}
</Clamped>
