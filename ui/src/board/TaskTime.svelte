<!-- @component How long a task has been running, or how long ago it was completed. -->
<script lang="ts">
  import type { Task } from "../api/bindings";
  import { clock, stopwatch } from "../lib/clock.svelte";
  import { ago, elapsed, fullTime } from "../lib/format";
  import { stateOf } from "./tasks";

  let { task }: { task: Task } = $props();
</script>

{#if stateOf(task) === "running"}
  <time class="mono muted" title="Started: {fullTime(task.startedAt)}">
    {task.startedAt === null ? "start unknown" : elapsed((stopwatch.now - Date.parse(task.startedAt)) / 1000)}
  </time>
{:else if task.status === "completed" && task.completedAt !== null}
  <time class="mono muted" title="Completed: {fullTime(task.completedAt)}">
    {ago(task.completedAt, clock.now)}
  </time>
{/if}

<style>
  time {
    flex: none;
    font-size: 11.5px;
  }
</style>
