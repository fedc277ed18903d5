<!-- @component A plan that has loaded: its header, the current tab, and one task beside it. -->
<script lang="ts">
  import ArrowLeft from "@lucide/svelte/icons/arrow-left";
  import { untrack } from "svelte";

  import { type ApiError, commands, type NoteTarget, type Plan, type PlanTask } from "../api/bindings";
  import Notice from "../components/Notice.svelte";
  import Problems from "../components/Problems.svelte";
  import Select from "../components/Select.svelte";
  import Tabs from "../components/Tabs.svelte";
  import { useKeys } from "../lib/keys.svelte";
  import { machineOf, whereabouts } from "../lib/overview";
  import { lastSegment } from "../lib/paths";
  import { PLAN_TABS, planHref, PLANS_HREF, type PlanTab, route } from "../lib/route.svelte";
  import { attempt } from "../shell/toasts.svelte";
  import DismissedNotes from "./DismissedNotes.svelte";
  import HandOutDialog from "./HandOutDialog.svelte";
  import LostNotes from "./LostNotes.svelte";
  import NoteFeed from "./NoteFeed.svelte";
  import PlanBoard from "./PlanBoard.svelte";
  import RemovePlan from "./RemovePlan.svelte";
  import { share, withDescendants } from "./rows";
  import { Selection } from "./selection.svelte";
  import StatusDialog from "./StatusDialog.svelte";
  import StrayTexts from "./StrayTexts.svelte";
  import TaskDetail from "./TaskDetail.svelte";
  import Tree from "./Tree.svelte";
  import { giveTo, placed } from "./unsent.svelte";
  import { setStatus, targetOf } from "./work";

  /** `error` says why the plan could not be fetched again. */
  let { plan, error }: { plan: Plan; error: ApiError | undefined } = $props();

  const NAMES: Record<PlanTab, string> = {
    tasks: "Tasks",
    board: "Board",
    dependencies: "Dependencies",
    notes: "Notes",
  };

  const tab: PlanTab = $derived(PLAN_TABS.find((name) => name === route.path[2]) ?? "tasks");
  const rows = $derived(withDescendants(plan.tasks));
  // Fixed at the start, so that the task being written about does not change with the file.
  const opening = untrack(() => plan.next ?? plan.tasks[0]?.key);
  const wanted = $derived(route.params.task ?? (tab === "tasks" ? opening : undefined));
  const texts = $derived(placed(plan.project, plan));
  const spot = $derived.by(() => {
    const [sessionId, subtaskIndex] = [route.params.from, route.number("subtask")];
    return sessionId !== undefined && subtaskIndex !== undefined ? { sessionId, subtaskIndex } : undefined;
  });

  const selection = new Selection(() => ({ plan, wanted, isLogging: spot !== undefined }));
  const shown = $derived(selection.shown);
  const selected = $derived(shown?.task);

  // The address follows a renumbered task, or the row that now has its old id could not be opened.
  $effect(() => {
    if (selected && selected.key !== wanted && rows.includes(selected)) route.replace(hrefOf(selected.key));
  });

  // Version 0.1.0 kept text under an id alone. It is tied to the task that has that id when it is first seen.
  $effect(() => {
    for (const { key, address } of texts) {
      const task = rows.find(({ id }) => id === address.id);
      if (task && address.title === undefined && address.tag === plan.tag)
        untrack(() => giveTo(plan, task, key));
    }
  });

  function moveText(key: string, to: PlanTask): void {
    giveTo(plan, to, key);
    selection.forget();
    route.go(planHref(plan.project, "tasks", { tag: plan.tag, task: to.key }));
  }

  function noticePick(event: MouseEvent): void {
    const link = event.target instanceof Element ? event.target.closest("a") : null;
    if (wanted !== undefined && link?.getAttribute("href") === hrefOf(wanted)) selection.forget();
  }

  const href = (changes: Record<string, string | undefined>, to: PlanTab = tab): string =>
    planHref(plan.project, to, { ...route.params, ...changes });
  const hrefOf = (task: string): string => href({ task });

  let choosing: { target: NoteTarget; current: string } | undefined = $state.raw();
  let handing: NoteTarget | undefined = $state.raw();

  const chooseStatus = (task: PlanTask): unknown =>
    (choosing = { target: targetOf(plan, task), current: task.status });
  const handOut = (task: PlanTask): unknown => (handing = targetOf(plan, task));
  const firstFree = $derived(rows.find(({ id }) => id === plan.free[0]));

  /** The note or the status that follows a hand-out is meant for that task. */
  function show({ id, title }: NoteTarget): void {
    const task = rows.find((row) => row.id === id && row.title === title);
    if (!task || task === selected) return;
    if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
    route.go(hrefOf(task.key));
  }

  /** A key acts on the row or the card that has the focus, and else on the task that is shown. */
  function onFocused(action: (task: PlanTask) => unknown): () => void {
    return () => {
      const key = document.activeElement?.closest<HTMLElement>("[data-key]")?.dataset.key;
      const task = rows.find((row) => (key === undefined ? row === selected : row.key === key));
      if (task) action(task);
    };
  }

  useKeys({
    c: onFocused(chooseStatus),
    d: onFocused((task) => setStatus(targetOf(plan, task), "done")),
    g: onFocused(handOut),
    Escape: () => route.go(selected && tab !== "tasks" ? href({ task: undefined }) : PLANS_HREF),
  });
</script>

<svelte:document onclick={noticePick} />

<header class="screen-header">
  <div class="row">
    <a class="back" href={PLANS_HREF} aria-label="Back to the projects"><ArrowLeft size={17} /></a>
    <h1 class="clip" title={plan.file}>
      {whereabouts({ project: plan.worktrees[0]?.project ?? plan.project, machine: machineOf(plan.project) })}
    </h1>
    <Select
      label="Tag"
      value={plan.tag}
      options={plan.tags.map((tag) => [
        tag,
        tag !== plan.tag && texts.some(({ address }) => address.tag === tag) ? `${tag} (unsent text)` : tag,
      ])}
      onchange={(tag) => route.go(href({ tag, task: undefined, parent: undefined }))}
    />
    {#if plan.worktrees.length > 1}
      <Select
        label="Worktree"
        value={plan.project}
        options={plan.worktrees.map(({ project, branch }) => [
          project,
          `Worktree: ${branch ?? lastSegment(project)}`,
        ])}
        onchange={(project) => route.go(planHref(project, tab, { task: route.params.task }))}
      />
    {/if}
    <span class="progress grow clip muted">
      {share(plan.progress).words}
      {#if plan.next !== null}· next: <a class="link mono" href={href({ task: plan.next }, "tasks")}>
          {plan.next}
        </a>{/if}
    </span>
    {#if firstFree}
      <button
        class="button"
        title="The best task that nobody is on. Free to run side by side: {plan.free.slice(0, 20).join(', ')}"
        onclick={() => handOut(firstFree)}
      >
        Hand out {firstFree.id}
      </button>
    {/if}
    {#if plan.watched}
      <RemovePlan project={plan.project} />
    {:else}
      <button
        class="button"
        title="You stopped watching this project, so changes to it are not shown"
        onclick={() => attempt(() => commands.watchPlan(plan.project))}
      >
        Watch again
      </button>
    {/if}
  </div>
  <p class="path clip muted" title="Notes and statuses are written to this file">{plan.file}</p>
  <Problems
    problems={error ? [{ path: plan.project, message: error.message }] : plan.problems}
    folder={plan.project}
  />
  <LostNotes {plan} />
  <StrayTexts project={plan.project} {plan} onmove={moveText} />
  <Tabs
    label="Plan"
    tabs={PLAN_TABS.map((name) => ({ name: NAMES[name], href: href({}, name), isCurrent: name === tab }))}
  />
</header>

{#if plan.tasks.length === 0 && !selected}
  <Notice title="This tag has no tasks">
    <p>They show here as soon as Taskmaster adds them to</p>
    <p class="path">{plan.file}</p>
  </Notice>
{:else}
  <div class="split">
    <div class="main">
      {#if tab === "tasks"}
        <Tree
          {plan}
          selected={rows.find((task) => task === selected)}
          {hrefOf}
          onstatus={chooseStatus}
          withText={texts.flatMap(({ task }) => task ?? [])}
        />
      {:else if tab === "notes"}
        <DismissedNotes {plan} />
        <NoteFeed {rows} {hrefOf} />
      {:else}
        {#key route.params.parent}
          <PlanBoard
            {plan}
            parent={route.params.parent}
            showsGraph={tab === "dependencies"}
            selectedId={selected?.key}
            {hrefOf}
            onstatus={chooseStatus}
            onparent={(parent) => route.go(href({ parent }))}
          />
        {/key}
      {/if}
    </div>
    {#if shown}
      <!-- Text that is logged from a session follows the person from task to task. -->
      <TaskDetail
        {plan}
        task={shown.task}
        namesake={shown.identity.namesake}
        unsentKey={spot ? JSON.stringify(spot) : shown.unsentKey}
        {spot}
        {rows}
        {hrefOf}
        onstatus={chooseStatus}
        onhandout={handOut}
        closeHref={tab === "tasks" ? undefined : href({ task: undefined })}
      />
    {/if}
  </div>
{/if}
{#if choosing}
  {const { target, current } = $derived(choosing)}
  <StatusDialog
    {target}
    current={rows.find(({ id, title }) => id === target.id && title === target.title)?.status ?? current}
    file={plan.file}
    onclose={() => (choosing = undefined)}
  />
{/if}
{#if handing}<HandOutDialog target={handing} ontaken={show} onclose={() => (handing = undefined)} />{/if}

<style>
  .progress {
    min-width: 160px;
    text-align: right;
  }
</style>
