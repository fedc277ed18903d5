<script lang="ts">
  import MessagesSquare from "@lucide/svelte/icons/messages-square";
  import NotebookPen from "@lucide/svelte/icons/notebook-pen";
  import SquareCheck from "@lucide/svelte/icons/square-check";

  import type { Hit, Piece } from "../api/bindings";
  import { clock } from "../lib/clock.svelte";
  import { ago, dotted, fullTime, number } from "../lib/format";
  import { agentName, whereabouts } from "../lib/overview";

  let { hit }: { hit: Hit } = $props();

  const Icon = $derived({ session: MessagesSquare, task: SquareCheck, note: NotebookPen }[hit.kind]);
  const subtask = $derived(hit.place.screen === "session" ? hit.place.subtask : null);
</script>

{#snippet marked(pieces: Piece[])}
  {#each pieces as { text, matched }, at (at)}{#if matched}<mark>{text}</mark>{:else}{text}{/if}{/each}
{/snippet}

<span class="row muted" role="img" aria-label={hit.kind} title={hit.kind}><Icon size={15} /></span>
<div class="words grow">
  <div class="row">
    <span class="title clip">{@render marked(hit.titleParts)}</span>
    {#if subtask}<span class="mono muted">#{subtask}</span>{/if}
    {#if hit.repeatCount > 0}
      <span class="chip" title="So many messages have this same line">×{number(hit.repeatCount + 1)}</span>
    {/if}
    {#if hit.removed}<span class="chip">removed</span>{/if}
    <span class="about muted clip" title={fullTime(hit.timestamp)}>
      {dotted(
        whereabouts(hit),
        hit.branch,
        hit.agent ? agentName(hit.agent) : "Taskmaster",
        hit.timestamp && ago(hit.timestamp, clock.now),
      )}
    </span>
  </div>
  {#if hit.snippet !== hit.title}
    <p class={["muted clip", { mono: hit.command }]}>{@render marked(hit.snippetParts)}</p>
  {/if}
  {#if hit.foundIn === "thinking" || (hit.command && hit.foundIn !== "command")}
    <p class="where muted clip">
      Line {number(hit.line ?? 1)} of the {hit.foundIn}
      {#if hit.command}of <span class="mono">{hit.command}</span>{/if}
    </p>
  {/if}
</div>

<style>
  .where,
  .where .mono {
    font-size: 11.5px;
  }

  .title {
    font-weight: 550;
  }

  .about {
    flex: none;
    max-width: 55%;
    margin-left: auto;
    font-size: 12px;
  }

  @media (width < 560px) {
    .words > .row {
      flex-wrap: wrap;
      row-gap: 0;
    }

    .title {
      flex: 1 1 0;
    }

    .about {
      flex-basis: 100%;
      max-width: 100%;
    }
  }

  .words {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
  }
</style>
