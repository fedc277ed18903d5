<script lang="ts">
  import ChevronDown from "@lucide/svelte/icons/chevron-down";
  import ChevronRight from "@lucide/svelte/icons/chevron-right";
  import PenLine from "@lucide/svelte/icons/pen-line";
  import { untrack } from "svelte";
  import { SvelteSet } from "svelte/reactivity";

  import type { Plan, PlanTask } from "../api/bindings";
  import VirtualList from "../components/VirtualList.svelte";
  import { counted } from "../lib/format";
  import { noteCount, withDescendants } from "./rows";
  import StatusButton from "./StatusButton.svelte";
  import Worker from "./Worker.svelte";

  interface Props {
    plan: Plan;
    selected: PlanTask | undefined;
    hrefOf: (key: string) => string;
    /** The tasks that have unsent text. */
    withText: PlanTask[];
    onstatus: (task: PlanTask) => void;
  }

  let { plan, selected, hrefOf, withText, onstatus }: Props = $props();

  const ROW_HEIGHT = 32;

  const unfolded = new SvelteSet<string>();
  let list: VirtualList | undefined = $state();

  const shown = (tasks: PlanTask[], depth: number): [PlanTask, number][] =>
    tasks.flatMap((task) => [
      [task, depth],
      ...(unfolded.has(task.key) ? shown(task.subtasks, depth + 1) : []),
    ]);
  const rows = $derived(shown(plan.tasks, 0));
  const selectedKey = $derived(selected?.key);

  // Only a change of selection unfolds and scrolls; a change to the file does neither.
  $effect(() => {
    const key = selectedKey;
    untrack(() => {
      const holds = (task: PlanTask): boolean => withDescendants([task]).some((row) => row.key === key);
      for (const task of withDescendants(plan.tasks).filter(holds)) unfolded.add(task.key);
      const index = rows.findIndex(([task]) => task.key === key);
      requestAnimationFrame(() => list?.startFrom(Math.max(0, index)));
    });
  });

  function remark(task: PlanTask): string {
    if (task.id === plan.next) return "next";
    if (task.blocked && task.openBlockers.length > 0) return `waits for ${task.openBlockers.join(", ")}`;
    if (!["pending", "in-progress", "done"].includes(task.status)) return task.status;
    return noteCount(task) > 0 ? counted(noteCount(task), "note") : "";
  }

  function foldByKey(event: KeyboardEvent, key: string): void {
    if (event.altKey) return;
    if (event.key === "ArrowRight") unfolded.add(key);
    if (event.key === "ArrowLeft") unfolded.delete(key);
  }
</script>

<div class="tree">
  <VirtualList bind:this={list} label="Tasks" count={rows.length} rowHeight={ROW_HEIGHT}>
    {#snippet row(index: number)}
      {const [task, depth = 0] = $derived(rows[index] ?? [])}
      {#if task}
        {const counting = $derived(task.subtasks.filter(({ state }) => state !== "deleted"))}
        {const isOpen = $derived(unfolded.has(task.key))}
        <div
          class={["line row", { current: task.key === selectedKey }]}
          data-key={task.key}
          style:height="{ROW_HEIGHT}px"
          style:padding-left="{depth * 20}px"
        >
          <span class="fold">
            {#if task.subtasks.length > 0}
              <button
                class="row muted"
                tabindex="-1"
                aria-label="Subtasks of {task.id}"
                aria-expanded={isOpen}
                onclick={() => unfolded.delete(task.key) || unfolded.add(task.key)}
              >
                {#if isOpen}<ChevronDown size={14} />{:else}<ChevronRight size={14} />{/if}
              </button>
            {/if}
          </span>
          <StatusButton {task} {onstatus} />
          <a
            class="row grow"
            href={hrefOf(task.key)}
            title={task.title}
            aria-current={task.key === selectedKey || undefined}
            data-row
            onkeydown={(event) => foldByKey(event, task.key)}
          >
            <span class="id mono muted clip">{task.id.length > 8 ? task.id.split(".").at(-1) : task.id}</span>
            <span class={["title grow clip", { muted: task.state === "deleted" }]}>{task.title}</span>
            {#if (isOpen ? [task] : withDescendants([task])).some((row) => withText.includes(row))}
              <span class="row link" role="img" aria-label="Has unsent text" title="Has unsent text">
                <PenLine size={13} />
              </span>
            {/if}
            <Worker tasks={isOpen ? [task] : withDescendants([task])} />
            <span class={["remark clip", task.id === plan.next ? "link" : "muted"]}>{remark(task)}</span>
            {#if depth === 0}
              {#if task.priority !== null && task.priority !== "medium"}<span class="chip" title="Priority">
                  {task.priority}
                </span>{/if}
              {#if task.complexity !== null}<span class="chip" title="Complexity, out of 10">
                  ◇{task.complexity}
                </span>{/if}
            {/if}
            {#if counting.length > 0 && task.state !== "deleted"}
              <span
                class="count mono muted"
                title="Subtasks done. Those of a task that is done all count as done"
              >
                {counting.filter(({ state }) => [state, task.state].includes("completed"))
                  .length}/{counting.length}
              </span>
            {/if}
          </a>
        </div>
      {/if}
    {/snippet}
  </VirtualList>
</div>

<style>
  .tree {
    display: flex;
    flex: 1;
    flex-direction: column;
    padding: 10px 8px 0 16px;
  }

  .line {
    gap: 0;
    border-radius: 6px;
  }

  .line:hover {
    background: var(--panel);
  }

  .line.current {
    background: var(--hover);
  }

  .fold {
    flex: none;
    width: 22px;
  }

  .fold button {
    padding: 8px 4px;
  }

  a {
    gap: 7px;
    height: 100%;
    padding: 0 8px 0 2px;
    border-radius: 6px;
  }

  .id {
    flex: none;
    max-width: 90px;
  }

  .title {
    min-width: 30%;
  }

  .remark {
    max-width: 35%;
    font-size: 11.5px;
  }

  .chip {
    padding: 0 5px;
  }

  @container (width < 400px) {
    .chip {
      display: none;
    }
  }
</style>
