<!-- @component Who is on a task, and whether they need you. Otherwise, the worktree in which it is further on. -->
<script lang="ts">
  import { type PlanTask, STATE_NAMES } from "../api/bindings";
  import { agentName, standingOf } from "../lib/overview";
  import { lastSegment } from "../lib/paths";
  import StateMark from "../now/StateMark.svelte";

  /** `tasks` is the task, and the subtasks that are folded into its row. */
  let { tasks }: { tasks: PlanTask[] } = $props();

  const ORDER = ["needsYou", "stalled", "working", "failed", "finished", "idle"];

  const pressing = $derived(
    tasks
      .filter(({ state }) => state !== "completed" && state !== "deleted")
      .flatMap(({ sessions }) => sessions.filter(({ removed }) => !removed))
      .map((link) => ({ ...link, state: standingOf(link.sessionId)?.state ?? "idle" }))
      .sort((a, b) => ORDER.indexOf(a.state) - ORDER.indexOf(b.state))[0],
  );
  const elsewhere = $derived(tasks[0]?.elsewhere);
</script>

{#if pressing && tasks[0]?.status === "blocked" && ["finished", "idle"].includes(pressing.state)}
  <span class="worker clip bad" title={pressing.sessionTitle}>{agentName(pressing.agent)} stopped</span>
{:else if pressing}
  <span
    class={["worker row", pressing.state === "needsYou" ? "amber" : "muted"]}
    title="{pressing.sessionTitle}: {STATE_NAMES[pressing.state]}"
  >
    <StateMark state={pressing.state} />
    <span class="clip">{agentName(pressing.agent)}{pressing.state === "needsYou" ? " needs you" : ""}</span>
  </span>
{:else if elsewhere}
  <span class="worker clip muted" title="It is {elsewhere.status} in {elsewhere.worktree.project}">
    {elsewhere.status} in {elsewhere.worktree.branch ?? lastSegment(elsewhere.worktree.project)}
  </span>
{/if}

<style>
  .worker {
    gap: 4px;
    min-width: 14px;
    font-size: 11.5px;
  }
</style>
