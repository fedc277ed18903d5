<script lang="ts">
  import Clamped from "./Clamped.svelte";
  import Highlighted from "./Highlighted.svelte";

  let { text, language = "" }: { text: string; language?: string } = $props();

  // eslint-disable-next-line no-control-regex -- the colour codes in a command's output
  const plain = $derived(text.replace(/\x1b\[[0-9;?]*[A-Za-z]/g, ""));
</script>

<Clamped text={plain} lines={40}>
  {#snippet children(shown: string)}<pre><Highlighted code={shown} {language} /></pre>{/snippet}
</Clamped>

<style>
  pre {
    padding: 0 var(--inset, 0);
    white-space: pre-wrap;
    overflow-wrap: anywhere;
    tab-size: 4;
  }
</style>
