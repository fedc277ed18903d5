<!-- @component The sessions that are linked to a task. -->
<script lang="ts">
  import type { NoteTarget, PlanTask } from "../api/bindings";
  import Spent from "../components/Spent.svelte";
  import { agentName, standingOf } from "../lib/overview";
  import { lastSegment } from "../lib/paths";
  import { sessionHref } from "../lib/route.svelte";
  import StateMark from "../now/StateMark.svelte";
  import LinkActions from "./LinkActions.svelte";

  let { task, target }: { task: PlanTask; target: NoteTarget } = $props();

  const kept = $derived(task.sessions.filter(({ removed }) => !removed).map(({ spend }) => spend));
  const sum = (amounts: (number | null)[]): number | null =>
    amounts.reduce((all, amount) => (amount === null ? all : (all ?? 0) + amount), null);
  const total = $derived({
    spentUsd: sum(kept.map((it) => it.spentUsd)),
    estimatedUsd: sum(kept.map((it) => it.estimatedUsd)),
    unpricedRequests: sum(kept.map((it) => it.unpricedRequests)) ?? 0,
  });
</script>

<h3 class="heading row">
  <span class="grow">Sessions</span>{#if kept.length > 1}<Spent spend={total} suffix=" in all" />{/if}
</h3>
<ul class="card rows" aria-label="Sessions on this task">
  {#each task.sessions as link (link.sessionId)}
    {const standing = $derived(standingOf(link.sessionId))}
    {const isElsewhere = $derived(link.project !== target.project)}
    <li class="row">
      <StateMark state={standing?.state ?? "idle"} />
      <a class="words grow" href={sessionHref(link.sessionId)}>
        <span class={["clip", { muted: link.removed }]}>{link.sessionTitle}</span>
        <span class={["clip", standing?.state === "needsYou" ? "amber" : "muted"]}>
          {agentName(link.agent)}{isElsewhere ? ` in ${lastSegment(link.project)}` : ""}{link.removed
            ? " · link removed"
            : standing && standing.state !== "idle"
              ? ` · ${standing.reason}`
              : ""}
        </span>
      </a>
      {#if !link.removed}<span class="mono muted">
          <Spent spend={link.spend} note="Since the session began on this task." />
        </span>{/if}
      <LinkActions {link} status={isElsewhere ? (task.elsewhere?.status ?? null) : task.status} />
    </li>
  {/each}
</ul>

<style>
  li {
    padding: 6px 6px 6px 12px;
  }

  .words {
    display: grid;
  }
</style>
