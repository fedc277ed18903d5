<!-- @component What a person wrote, with every sign and space as it was typed. -->
<script lang="ts">
  import Clamped from "./Clamped.svelte";

  let { text, lines }: { text: string; lines: number } = $props();
</script>

<Clamped {text} {lines}>
  {#snippet children(shown: string)}<p class="prose">{shown}</p>{/snippet}
</Clamped>

<style>
  p {
    white-space: pre-wrap;
    overflow-wrap: anywhere;
    tab-size: 4;
  }
</style>
