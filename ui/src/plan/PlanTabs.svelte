<!-- @component A plan that has loaded: its header, the current tab, and one task beside it. -->
<script lang="ts">
  import ArrowLeft from "@lucide/svelte/icons/arrow-left";
  import { untrack } from "svelte";

  import type { ApiError, Plan, PlanTask } from "../api/bindings";
  import Notice from "../components/Notice.svelte";
  import Problems from "../components/Problems.svelte";
  import Select from "../components/Select.svelte";
  import Tabs from "../components/Tabs.svelte";
  import { useKeys } from "../lib/keys.svelte";
  import { projectName } from "../lib/overview";
  import { PLAN_TABS, planHref, PLANS_HREF, type PlanTab, route } from "../lib/route.svelte";
  import LostNotes from "./LostNotes.svelte";
  import NoteFeed from "./NoteFeed.svelte";
  import PlanBoard from "./PlanBoard.svelte";
  import RemovePlan from "./RemovePlan.svelte";
  import { share, withDescendants } from "./rows";
  import TaskDetail from "./TaskDetail.svelte";
  import Tree from "./Tree.svelte";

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
  /** One that leaves the file stays on screen, with whatever was typed for it. */
  const last: { shown?: PlanTask } = {};
  const selected = $derived((last.shown = [...rows, last.shown].find((task) => task?.key === wanted)));
  const href = (changes: Record<string, string | undefined>, to: PlanTab = tab): string =>
    planHref(plan.project, to, { ...route.params, ...changes });
  const hrefOf = (task: string): string => href({ task });

  useKeys({
    Escape: () => route.go(selected && tab !== "tasks" ? href({ task: undefined }) : PLANS_HREF),
  });
</script>

<header class="screen-header">
  <div class="row">
    <a class="back" href={PLANS_HREF} aria-label="Back to the projects"><ArrowLeft size={17} /></a>
    <h1 class="clip" title={plan.file}>{projectName(plan.project)}</h1>
    <Select
      label="Tag"
      value={plan.tag}
      options={plan.tags.map((tag) => [tag, tag])}
      onchange={(tag) => route.go(href({ tag, task: undefined, parent: undefined }))}
    />
    <span class="progress grow clip muted">
      {share(plan.progress).words}
      {#if plan.next !== null}· next: <a class="link mono" href={href({ task: plan.next }, "tasks")}>
          {plan.next}
        </a>{/if}
    </span>
    <RemovePlan project={plan.project} />
  </div>
  <Problems
    problems={error ? [{ path: plan.project, message: error.message }] : plan.problems}
    folder={plan.project}
  />
  <LostNotes notes={plan.lostNotes} />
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
        <Tree {plan} {selected} {hrefOf} />
      {:else if tab === "notes"}
        <NoteFeed {rows} {hrefOf} />
      {:else}
        {#key route.params.parent}
          <PlanBoard
            {plan}
            parent={route.params.parent}
            showsGraph={tab === "dependencies"}
            selectedId={selected?.key}
            {hrefOf}
            onparent={(parent) => route.go(href({ parent }))}
          />
        {/key}
      {/if}
    </div>
    {#if selected}
      <TaskDetail
        {plan}
        task={selected}
        {rows}
        {hrefOf}
        closeHref={tab === "tasks" ? undefined : href({ task: undefined })}
      />
    {/if}
  </div>
{/if}

<style>
  .progress {
    min-width: 160px;
    text-align: right;
  }
</style>
