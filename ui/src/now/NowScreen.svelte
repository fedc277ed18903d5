<script lang="ts">
  import { untrack } from "svelte";

  import { commands, type NoteTarget, type Now, type SessionState, type Status } from "../api/bindings";
  import MachineSelect from "../components/MachineSelect.svelte";
  import Notice from "../components/Notice.svelte";
  import Spent from "../components/Spent.svelte";
  import { counted, dotted, spent } from "../lib/format";
  import { Live } from "../lib/live.svelte";
  import { whereabouts } from "../lib/overview";
  import { boardHref, nowHref, route, sessionsHref, usageHref } from "../lib/route.svelte";
  import { useRowKeys } from "../lib/rowKeys.svelte";
  import HandOutDialog from "../plan/HandOutDialog.svelte";
  import ToReview from "../review/ToReview.svelte";
  import Allowances from "../usage/Allowances.svelte";
  import AwayMachines from "./AwayMachines.svelte";
  import CollisionItem from "./CollisionItem.svelte";
  import DismissedList from "./DismissedList.svelte";
  import ReadyItem from "./ReadyItem.svelte";
  import Row from "./Row.svelte";
  import SessionItem from "./SessionItem.svelte";
  import StateMark from "./StateMark.svelte";
  import { dismiss, inStates } from "./states";

  let { now: everywhere, status }: { now: Now; status: Status } = $props();

  const machine = $derived(route.params.machine || null);
  const filtered = new Live(async () => (machine === null ? null : commands.nowIn(null, machine)));
  const now = $derived((machine !== null && filtered.value) || everywhere);

  const SHOWN_AT_FIRST = 4;

  const waiting = $derived(inStates(now, "needsYou"));
  const stalled = $derived(inStates(now, "stalled"));
  const working = $derived(inStates(now, "working"));
  const ended = $derived(inStates(now, "failed", "finished"));
  const unknown = $derived(inStates(now, "unknown"));
  const away = $derived(now.machines.filter(({ cause }) => cause !== null));
  const isAllKnown = $derived(away.length + unknown.length === 0);
  const showsAll = $state({ ended: false, ready: false });
  const shown = <T,>(items: T[], group: keyof typeof showsAll): T[] =>
    showsAll[group] ? items : items.slice(0, SHOWN_AT_FIRST);
  const isQuiet = $derived(waiting.length + stalled.length + working.length === 0);

  const queue = new Live(() => commands.sessions({ unreviewed: true, machine, limit: 30 }));
  const unreviewed = $derived(queue.value?.sessions ?? []);
  // One that has just finished has a row already, which leads to its review.
  const toReview = $derived(unreviewed.filter(({ id }) => !ended.some((it) => it.id === id)).slice(0, 3));

  let handing: NoteTarget | undefined = $state.raw();

  function filter(chosen: string): void {
    route.replace(nowHref({ machine: chosen }));
  }

  let fetchedFor = untrack(() => machine);
  $effect(() => {
    if (machine === fetchedFor) return;
    fetchedFor = machine;
    untrack(() => [filtered, queue].forEach((it) => it.reload()));
  });

  useRowKeys(() => [now, toReview]);
</script>

{#snippet sessions(items: SessionState[])}
  <ul class="card rows">
    {#each items as session (session.id)}<SessionItem
        {session}
        isUnreviewed={unreviewed.some(({ id }) => id === session.id)}
      />{/each}
  </ul>
{/snippet}

{#snippet boards()}
  {#each now.boards as { listId, title, project, machine, stats, taskCount } (listId)}
    {const href = $derived(boardHref(listId))}
    <Row key="board/{listId}" {title} {href} progress={{ done: stats.completed, total: taskCount, href }}>
      {#snippet mark()}<StateMark state="idle" />{/snippet}
      {#snippet about()}{dotted(
          whereabouts({ project, machine }),
          `${counted(stats.inProgress, "task")} in progress`,
        )}{/snippet}
    </Row>
  {/each}
{/snippet}

{#snippet rest(count: number, group: keyof typeof showsAll)}
  {#if count > SHOWN_AT_FIRST}
    <button class="more muted" onclick={() => (showsAll[group] = !showsAll[group])}>
      {showsAll[group] ? "Show fewer" : `Show ${count - SHOWN_AT_FIRST} more`}
    </button>
  {/if}
{/snippet}

<div class="page wide">
  <header class="row wrap">
    <h1 class="grow">Now</h1>
    <p class="muted">
      Today: {dotted(
        now.tasksDoneToday > 0 && `${counted(now.tasksDoneToday, "task")} done on boards`,
        counted(now.today.prompts, "prompt"),
      )}
      {#if spent(now.today)}· <a class="link" href={usageHref({ range: "today", by: "project" })}>
          <Spent spend={now.today} />
        </a>{/if}
    </p>
    <MachineSelect value={machine} onchange={filter} />
  </header>
  {#if now.allowances.length > 0}<Allowances allowances={now.allowances} />{/if}
  {#if isQuiet && isAllKnown && ended.length + now.ready.length + now.boards.length + toReview.length === 0}
    <Notice title={status.ready ? "Nobody needs you" : "Reading your sessions…"}>
      <p>
        No agent is at work in the {counted(status.folderCount, "folder")} that Yardlight watches. Give one a prompt,
        and it shows here at once.
      </p>
      <a class="button" href={sessionsHref()}>Look back over {counted(status.sessionCount, "session")}</a>
    </Notice>
  {:else if waiting.length === 0}
    <section aria-label="Needs you">
      <p class="calm card muted">
        Nobody needs you{!isAllKnown
          ? " on the machines that are in reach"
          : isQuiet
            ? ", and no agent is at work"
            : ""}.
      </p>
    </section>
  {:else}
    <section aria-label="Needs you">
      <h2 class="heading amber">Needs you</h2>
      {@render sessions(waiting)}
    </section>
  {/if}
  {#if away.length > 0}<section aria-label="Out of reach"><AwayMachines machines={away} /></section>{/if}
  {#if stalled.length > 0}
    <section aria-label="Stalled">
      <h2 class="heading" title="They should be working, but are silent or repeat a failing call">Stalled</h2>
      {@render sessions(stalled)}
    </section>
  {/if}
  {#if working.length > 0}
    <section aria-label="Working">
      <h2 class="heading">Working</h2>
      {@render sessions(working)}
    </section>
  {/if}
  {#if unknown.length > 0}
    <section aria-label="Unknown">
      <h2 class="heading" title="Their machine cannot be asked, so they may be at work, waiting or finished">
        Unknown
      </h2>
      {@render sessions(unknown)}
    </section>
  {/if}
  {#if now.collisions.length > 0}
    <section class="warnings" aria-label="Warnings">
      <ul class="card rows">
        {#each now.collisions as collision (collision.key)}<CollisionItem
            {collision}
            sessions={now.sessions}
          />{/each}
      </ul>
    </section>
  {/if}
  {#if ended.length > 0}
    <section aria-label="Finished since you looked">
      <div class="row">
        <h2 class="heading grow">Finished since you looked</h2>
        {@render rest(ended.length, "ended")}
        <button
          class="more muted"
          onclick={() =>
            dismiss(
              ended.map(({ id }) => id),
              counted(ended.length, "session"),
            )}
        >
          Dismiss all
        </button>
      </div>
      {@render sessions(shown(ended, "ended"))}
    </section>
  {/if}
  {#if now.boards.length > 0}
    <section aria-label="Lists with no known session">
      <h2
        class="heading"
        title="They changed in the last half hour, but Yardlight cannot tell who works on them"
      >
        Lists with no known session
      </h2>
      <ul class="card rows">{@render boards()}</ul>
    </section>
  {/if}
  {#if now.ready.length > 0}
    <section aria-label="Ready to hand out">
      <div class="row">
        <h2 class="heading grow">Ready to hand out</h2>
        {@render rest(now.ready.length, "ready")}
      </div>
      <ul class="card rows">
        {#each shown(now.ready, "ready") as task (task.key)}<ReadyItem
            {task}
            onhandout={(target) => (handing = target)}
          />{/each}
      </ul>
    </section>
  {/if}
  {#if toReview.length > 0}
    <section aria-label="To review">
      <ToReview sessions={toReview} total={queue.value?.totalCount ?? 0} />
    </section>
  {/if}
  <DismissedList items={now.dismissed} />
</div>
{#if handing}<HandOutDialog target={handing} onclose={() => (handing = undefined)} />{/if}

<style>
  .page {
    display: flex;
    flex-direction: column;
  }

  header {
    margin-bottom: 18px;
  }

  .page > section {
    margin-bottom: 20px;
  }

  .warnings {
    margin-top: -12px;
  }

  .calm {
    padding: 12px 14px;
  }

  .more {
    margin-left: 8px;
    font-size: 12px;
  }

  .more:hover {
    color: var(--text);
  }
</style>
