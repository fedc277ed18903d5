<script lang="ts">
  import type { Spend } from "../api/bindings";
  import { spent, spentInWords } from "../lib/format";

  /** `suffix` follows the amount, and `note` its explanation. */
  let { spend, suffix = "", note = "" }: { spend: Spend; suffix?: string; note?: string } = $props();
</script>

{#if spent(spend)}<span title={`${spentInWords(spend)}\n${note}`.trim()}>{spent(spend)}{suffix}</span>{/if}

<style>
  /* Above a link that covers its card, so that it can be pointed at. */
  span {
    position: relative;
    white-space: nowrap;
  }
</style>
