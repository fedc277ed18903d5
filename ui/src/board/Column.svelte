<script lang="ts">
  import type { Task } from "../api/bindings";
  import StateIcon from "./StateIcon.svelte";
  import TaskCard from "./TaskCard.svelte";
  import { type State, STATE_NAMES } from "./tasks";
  import type { TaskView } from "./view";

  interface Props {
    kind: State;
    tasks: Task[];
    view: TaskView;
    /** How many show until the person asks for more. */
    first: number;
    name?: string;
  }

  let { kind, tasks, view, first, name = STATE_NAMES[kind] }: Props = $props();

  const MORE = 50;

  let extra = $state(0);
  // A button for one more would take the room of that one.
  const shown = $derived(
    tasks.length > first + extra + Math.min(first, 1) ? tasks.slice(0, first + extra) : tasks,
  );
</script>

<section aria-label={name}>
  <h2 class="heading row"><StateIcon state={kind} /> {name} · {tasks.length}</h2>
  {#each shown as task (task.id)}<TaskCard {task} {view} />{/each}
  {#if shown.length < tasks.length}
    <button class="link" onclick={() => (extra += MORE)}>
      {shown.length > 0 ? `${tasks.length - shown.length} more…` : "Show"}
    </button>
  {/if}
</section>

<style>
  section {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    align-content: start;
    gap: 8px;
  }

  h2 {
    gap: 6px;
    white-space: nowrap;
  }
</style>
