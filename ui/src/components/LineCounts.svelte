<script lang="ts">
  import { number } from "../lib/format";

  let { added, removed }: { added: number; removed: number } = $props();
</script>

<span class="mono">
  {#if added > 0}<span class="good">+{number(added)}</span>{/if}
  {#if removed > 0}<span class="bad">−{number(removed)}</span>{/if}
</span>

<style>
  .mono {
    white-space: nowrap;
  }
</style>
