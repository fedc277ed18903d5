<!-- @component The sessions that are linked to a task. -->
<script lang="ts">
  import type { NoteTarget, PlanTask } from "../api/bindings";
  import { agentName, standingOf } from "../lib/overview";
  import { lastSegment } from "../lib/paths";
  import { sessionHref } from "../lib/route.svelte";
  import StateMark from "../now/StateMark.svelte";
  import LinkActions from "./LinkActions.svelte";

  let { task, target }: { task: PlanTask; target: NoteTarget } = $props();
</script>

<h3 class="heading">Sessions</h3>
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
