<!-- @component Exports a session, or one subtask if given. -->
<script lang="ts">
  import Download from "@lucide/svelte/icons/download";

  import type { ExportFormat } from "../api/bindings";
  import Dialog from "../components/Dialog.svelte";
  import { saveExport } from "../shell/actions.svelte";

  let { id, subtask }: { id: string; subtask?: number } = $props();

  const FORMATS: [ExportFormat, string, string][] = [
    ["markdown", "Markdown", "To read or share: prompts, replies, tool calls and diffs"],
    ["json", "JSON", "For scripts: the summary, the subtasks and every message"],
  ];

  let open = $state(false);
  const title = $derived(subtask === undefined ? "Export this session" : `Export subtask ${subtask}`);

  export function show(): void {
    open = true;
  }

  function save(format: ExportFormat): void {
    open = false;
    saveExport(id, { format, subtask });
  }
</script>

{#if subtask === undefined}
  <button class="button" onclick={show}><Download size={14} /> Export</button>
{:else}
  <button class="icon row muted" aria-label={title} {title} onclick={show}><Download size={14} /></button>
{/if}

<Dialog {title} bind:open>
  {#each FORMATS as [format, name, purpose] (format)}
    <button class="format card" onclick={() => save(format)}>
      <strong>{name}</strong> <span class="muted">{purpose}</span>
    </button>
  {/each}
</Dialog>

<style>
  .icon {
    position: relative;
    padding: 5px;
    border-radius: 5px;
  }

  .format {
    display: grid;
    padding: 9px 12px;
  }

  .icon:hover,
  .format:hover {
    background: var(--hover);
  }
</style>
