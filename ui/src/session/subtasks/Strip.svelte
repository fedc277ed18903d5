<script lang="ts">
  import { KIND_NAMES, type SubtaskEntry } from "../../api/bindings";
  import { dotted, duration } from "../../lib/format";
  import { segments } from "./strip";

  let { subtasks, onpick }: { subtasks: SubtaskEntry[]; onpick: (index: number) => void } = $props();

  /** What a labelled gap and the least bar beside it take up. */
  const LABELLED_GAP_PIXELS = 110;
  const MARKED_BAR_PIXELS = 30;

  let width = $state(0);
  const parts = $derived(segments(subtasks));
  const hasRoom = $derived(parts.filter((part) => part.gapSeconds).length * LABELLED_GAP_PIXELS < width);
  const isCrowded = $derived(parts.length * MARKED_BAR_PIXELS > width);
</script>

<div
  class={["strip mono", { crowded: isCrowded }]}
  role="group"
  aria-label="Timeline"
  bind:clientWidth={width}
>
  {#each parts as { subtask, weight, gapSeconds } (subtask.subtaskIndex)}
    {const time = $derived(subtask.activeSeconds > 0 && duration(subtask.activeSeconds))}
    {#if gapSeconds && !isCrowded}
      <span class="gap muted" title="{duration(gapSeconds)} idle">
        {hasRoom ? `⋯ ${duration(gapSeconds)}` : "⋮"}
      </span>
    {/if}
    <button
      data-kind={subtask.kind}
      style:flex-grow={weight}
      tabindex="-1"
      title={dotted(
        `#${subtask.subtaskIndex} ${KIND_NAMES[subtask.kind]}`,
        time,
        subtask.prompt.slice(0, 120),
      )}
      onclick={() => onpick(subtask.subtaskIndex)}
    >
      <span class="number">#{subtask.subtaskIndex}</span>
      {#if time}<span class="time">· {time}</span>{/if}
    </button>
  {/each}
</div>

<style>
  .strip {
    display: flex;
    flex: none;
    align-items: center;
    gap: 3px;
    margin: 16px var(--gutter) 12px;
    overflow-x: auto;
    font-size: 11.5px;
    white-space: nowrap;
  }

  .crowded {
    gap: 0;
    overflow: hidden;
  }

  .crowded button {
    min-width: 0;
    border-radius: 0;
    box-shadow: inset -1px 0 var(--bg);
  }

  .gap {
    padding: 0 2px;
  }

  button {
    flex-basis: 0;
    min-width: 6px;
    height: 24px;
    overflow: hidden;
    border-radius: 4px;
    background: color-mix(in srgb, var(--kind) 15%, transparent);
    color: var(--kind);
    container-type: inline-size;
  }

  button:hover {
    background: color-mix(in srgb, var(--kind) 26%, transparent);
  }

  .number {
    padding-left: 6px;
  }

  @container (width < 84px) {
    .time {
      display: none;
    }
  }

  @container (width < 26px) {
    .number {
      display: none;
    }
  }
</style>
