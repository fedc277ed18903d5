<script lang="ts">
  import type { Task } from "../api/bindings";
  import { label, numbered, STATE_NAMES, stateOf } from "./tasks";
  import TaskTime from "./TaskTime.svelte";
  import type { TaskView } from "./view";

  let { task, view }: { task: Task; view: TaskView } = $props();

  const state = $derived(stateOf(task));
</script>

<div>
  <a
    class={["card", { cornered: view.corner }]}
    href={view.hrefOf(task.id)}
    aria-current={task.id === view.selectedId || undefined}
    data-task
    data-row
    data-key={task.id}
  >
    <span class="subject clamp">{label(task)}</span>
    <span class="facts row wrap">
      <span class="mono muted clip">#{task.taskId}</span>
      {#if task.owner !== null}<span class="owner clip" style:color={view.colourOf(task.owner)}>
          ● {task.owner}
        </span>{/if}
      {#if task.statusName !== null}<span class="chip">{task.statusName}</span>{/if}
      {#if state === "blocked" && task.openBlockers.length > 0}
        <span class="bad clip">waits for {numbered(task.openBlockers)}</span>
      {:else if !view.isPlan && (state === "removed" || state === "deleted")}
        <span class="muted">{STATE_NAMES[state].toLowerCase()}</span>
      {:else if state !== "completed" && task.blocks.length > 0}
        <span class="muted clip">blocks {numbered(task.blocks)}</span>
      {/if}
      {#if !view.isPlan}<span class="time row"><TaskTime {task} /></span>{/if}
      {@render view.facts?.(task)}
    </span>
  </a>
  {#if view.corner}<span class="corner">{@render view.corner(task)}</span>{/if}
</div>

<style>
  div {
    position: relative;
  }

  .corner {
    position: absolute;
    top: 5px;
    right: 4px;
  }

  .cornered .subject {
    padding-right: 16px;
  }

  a {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 4px;
    padding: 9px 11px;
  }

  a:hover {
    border-color: var(--line-strong);
  }

  a[aria-current] {
    border-color: var(--blue);
  }

  .subject {
    font-weight: 520;
    line-height: 1.35;
  }

  .facts.row {
    gap: 0 8px;
    font-size: 12px;
  }

  .time {
    margin-left: auto;
  }
</style>
