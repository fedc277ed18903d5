<script lang="ts">
  import MessagesSquare from "@lucide/svelte/icons/messages-square";
  import NotebookPen from "@lucide/svelte/icons/notebook-pen";
  import SquareCheck from "@lucide/svelte/icons/square-check";

  import type { Hit, Piece } from "../api/bindings";
  import { clock } from "../lib/clock.svelte";
  import { ago, dotted } from "../lib/format";
  import { agentName, projectName } from "../lib/overview";

  let { hit }: { hit: Hit } = $props();

  const Icon = $derived({ session: MessagesSquare, task: SquareCheck, note: NotebookPen }[hit.kind]);
  const subtask = $derived(hit.place.screen === "session" ? hit.place.subtask : null);
</script>

{#snippet marked(pieces: Piece[])}
  {#each pieces as { text, matched }, at (at)}{#if matched}<mark>{text}</mark>{:else}{text}{/if}{/each}
{/snippet}

<span class="row muted" role="img" aria-label={hit.kind} title={hit.kind}><Icon size={15} /></span>
<div class="grow">
  <div class="row">
    <span class="title clip">{@render marked(hit.titleParts)}</span>
    {#if subtask}<span class="mono muted">#{subtask}</span>{/if}
    {#if hit.removed}<span class="chip">removed</span>{/if}
    <span class="about muted">
      {dotted(
        hit.project && projectName(hit.project),
        hit.agent ? agentName(hit.agent) : "Taskmaster",
        hit.timestamp && ago(hit.timestamp, clock.now),
      )}
    </span>
  </div>
  {#if hit.snippet !== hit.title}<p class="muted clip">{@render marked(hit.snippetParts)}</p>{/if}
</div>

<style>
  .title {
    font-weight: 550;
  }

  .about {
    flex: none;
    margin-left: auto;
    font-size: 12px;
  }

  mark {
    border-radius: 2px;
    background: color-mix(in srgb, var(--blue) 22%, transparent);
    color: var(--text);
  }
</style>
