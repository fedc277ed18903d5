<!-- @component A quiet line that opens to show its content, which is not rendered until then. -->
<script lang="ts">
  import ChevronDown from "@lucide/svelte/icons/chevron-down";
  import ChevronRight from "@lucide/svelte/icons/chevron-right";
  import type { Snippet } from "svelte";

  interface Props {
    label: string;
    preview: string;
    open: boolean;
    ontoggle: () => void;
    children: Snippet;
  }

  let { label, preview, open, ontoggle, children }: Props = $props();
</script>

<div>
  <button class="row muted" aria-expanded={open} onclick={ontoggle}>
    {#if open}<ChevronDown size={14} />{:else}<ChevronRight size={14} />{/if}
    <span class="label clip">{label}</span>
    {#if !open}<span class="grow clip">{preview.slice(0, 240)}</span>{/if}
  </button>
  {#if open}<div class="content">{@render children()}</div>{/if}
</div>

<style>
  button {
    gap: 6px;
    width: 100%;
    font-size: 12.5px;
    line-height: 21px;
  }

  button:hover {
    color: var(--text);
  }

  .label {
    font-weight: 600;
  }

  .content {
    margin: 2px 0 0 6px;
    padding-left: 13px;
    border-left: 1px solid var(--line);
  }
</style>
