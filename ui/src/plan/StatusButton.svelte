<!-- @component A task's status as a sign, which opens the choice of another. -->
<script lang="ts">
  import type { PlanTask } from "../api/bindings";
  import StateIcon from "../board/StateIcon.svelte";
  import { planState } from "./rows";

  let { task, onstatus }: { task: PlanTask; onstatus: (task: PlanTask) => void } = $props();
</script>

<button
  class="row"
  tabindex="-1"
  aria-label="Change the status of {task.id}"
  title="{task.status}. Change it (c)"
  onclick={() => onstatus(task)}
>
  <StateIcon state={planState(task)} />
</button>

<style>
  button {
    flex: none;
    padding: 5px;
    border-radius: 5px;
  }

  button:hover {
    background: var(--line);
  }
</style>
