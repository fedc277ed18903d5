<!-- @component A plan's tasks, or one task's subtasks, on the board or the graph that agents' lists have. -->
<script lang="ts">
  import { commands, type Plan, type PlanTask, type Task } from "../api/bindings";
  import { touchesPlan } from "../api/changes.svelte";
  import Columns from "../board/Columns.svelte";
  import Graph from "../board/Graph.svelte";
  import type { TaskView } from "../board/view";
  import Pending from "../components/Pending.svelte";
  import Select from "../components/Select.svelte";
  import { Live } from "../lib/live.svelte";
  import { withDescendants } from "./rows";
  import StatusButton from "./StatusButton.svelte";
  import Worker from "./Worker.svelte";

  interface Props {
    plan: Plan;
    parent: string | undefined;
    showsGraph: boolean;
    selectedId: string | undefined;
    hrefOf: (key: string) => string;
    onparent: (key: string) => void;
    onstatus: (task: PlanTask) => void;
  }

  let { plan, parent, showsGraph, selectedId, hrefOf, onparent, onstatus }: Props = $props();

  const rows = $derived(new Map(withDescendants(plan.tasks).map((task) => [task.key, task])));

  const board = new Live(
    () => commands.planBoard(plan.project, plan.tag, parent ?? null),
    (change) => touchesPlan(change, plan.project),
  );
  const view: TaskView | undefined = $derived(
    board.value && { ...board.value, selectedId, hrefOf, colourOf: () => "", isPlan: true, facts, corner },
  );
  const parents = $derived(
    plan.tasks
      .filter((task) => task.subtasks.length > 0)
      .map(({ key, id, title }): [string, string] => [key, `Subtasks of ${id}: ${title}`]),
  );
</script>

{#snippet facts({ id }: Task)}
  {const task = $derived(rows.get(id))}
  {#if task}<Worker tasks={withDescendants([task])} />{/if}
{/snippet}

{#snippet corner({ id }: Task)}
  {const task = $derived(rows.get(id))}
  {#if task}<StatusButton {task} {onstatus} />{/if}
{/snippet}

{#if view}
  <div class="page">
    {#if parents.length > 0}
      <div class="scope">
        <Select
          label="Show"
          value={parent ?? ""}
          options={[["", "All tasks"], ...parents]}
          onchange={onparent}
        />
      </div>
    {/if}
    {#if !showsGraph}
      <Columns {view} />
    {:else if view.graph.edges.length > 0}
      <Graph {view} />
    {:else}
      <p class="muted">None of these waits for another of them.</p>
    {/if}
  </div>
{:else}
  <Pending error={board.error} retry={board.reload} />
{/if}

<style>
  .scope {
    margin: -4px 0 14px;
  }
</style>
