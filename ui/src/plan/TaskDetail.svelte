<script lang="ts">
  import ChevronDown from "@lucide/svelte/icons/chevron-down";
  import X from "@lucide/svelte/icons/x";

  import type { Namesake, Plan, PlanTask, SessionSpot } from "../api/bindings";
  import StateIcon from "../board/StateIcon.svelte";
  import Typed from "../components/Typed.svelte";
  import { panelOf } from "../lib/focus.svelte";
  import { dotted } from "../lib/format";
  import { planHref, route } from "../lib/route.svelte";
  import Entry from "./Entry.svelte";
  import NoteForm from "./NoteForm.svelte";
  import { planState } from "./rows";
  import TaskSessions from "./TaskSessions.svelte";

  interface Props {
    plan: Plan;
    task: PlanTask;
    rows: PlanTask[];
    hrefOf: (key: string) => string;
    closeHref: string | undefined;
    unsentKey: string;
    namesake: Namesake | null;
    spot: SessionSpot | undefined;
    onstatus: (task: PlanTask) => void;
    onhandout: (task: PlanTask) => void;
  }

  let { plan, task, rows, hrefOf, closeHref, unsentKey, spot, namesake, onstatus, onhandout }: Props =
    $props();

  let form: NoteForm | undefined = $state();

  const target = $derived({ project: plan.project, tag: plan.tag, id: task.id, title: task.title, namesake });
  const isGone = $derived(!rows.includes(task));
  const [opening, ...rest] = $derived(task.thread);
  const notes = $derived(opening?.timestamp === null ? rest : task.thread);
</script>

<aside aria-label="Task" tabindex="-1" {@attach panelOf(() => route.params.task)}>
  <div>
    <div class="top row">
      <h2 class="grow"><span class="mono muted">{task.id}</span> {task.title}</h2>
      <button
        class="button small"
        title="Get a prompt for an agent (g)"
        disabled={isGone}
        onclick={() => onhandout(task)}
      >
        Hand out
      </button>
      <button class="button small" onclick={() => form?.focus()}>Add a note</button>
      {#if closeHref}<a class="row muted" href={closeHref} aria-label="Close the details">
          <X size={16} />
        </a>{/if}
    </div>
    <p class="row wrap muted">
      <button
        class="chip"
        aria-label="Status: {task.status}"
        title="Change the status (c)"
        disabled={isGone}
        onclick={() => onstatus(task)}
      >
        <StateIcon state={planState(task)} />{task.status}<ChevronDown size={12} />
      </button>
      {dotted(
        task.priority && `${task.priority} priority`,
        task.complexity !== null && `complexity ${task.complexity}`,
      )}
      {#if task.dependencies.length > 0}<span>· after</span>{/if}
      {#each task.dependencies as id, at (at)}
        {const other = $derived(rows.find((row) => row.id === id))}
        {#if other}
          <a class="chip" href={hrefOf(other.key)} title={other.title}>
            <StateIcon state={planState(other)} />{id}
          </a>
        {:else}
          <span class="chip bad" title="No task has this id">{id} not found</span>
        {/if}
      {/each}
    </p>
  </div>
  {#if isGone}<p class="bad">This task is no longer in the file.</p>{/if}
  {#if task.elsewhere}
    <p class="muted">
      It is {task.elsewhere.status} in the worktree
      <a
        class="link path"
        href={planHref(task.elsewhere.worktree.project, "tasks", { tag: plan.tag, task: task.key })}
      >
        {task.elsewhere.worktree.project}
      </a>
    </p>
  {/if}
  {#if task.sessions.length > 0}<section><TaskSessions {task} {target} /></section>{/if}
  {#if task.description !== ""}<div><Typed text={task.description} lines={8} /></div>{/if}
  {#each [["Details", opening?.timestamp === null ? opening.text : ""], ["Test strategy", task.testStrategy]] as [name, text] (name)}
    {#if text}<section>
        <h3 class="heading">{name}</h3>
        <div><Typed {text} lines={6} /></div>
      </section>{/if}
  {/each}
  {#if notes.length > 0}
    <section aria-label="Thread">
      <h3 class="heading">Notes</h3>
      {#each notes as entry, at (at)}<Entry {entry} />{/each}
    </section>
  {/if}
  <NoteForm
    bind:this={form}
    {target}
    {unsentKey}
    {spot}
    {rows}
    {hrefOf}
    {isGone}
    isBroken={plan.problems.length > 0}
    hasDescription={task.description !== ""}
  />
</aside>

<style>
  aside,
  section {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    align-content: start;
    gap: 7px;
  }

  aside {
    flex: 0 0 54%;
    gap: 14px;
    padding: 16px var(--gutter) 28px 20px;
    overflow-y: auto;
    outline: none;
    border-left: 1px solid var(--line);
    overflow-wrap: anywhere;
  }

  .top {
    align-items: start;
    margin-bottom: 4px;
  }

  h2 {
    font-size: 15px;
    font-weight: 600;
    line-height: 1.35;
  }
</style>
