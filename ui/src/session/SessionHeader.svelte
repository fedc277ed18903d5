<script lang="ts">
  import ArrowLeft from "@lucide/svelte/icons/arrow-left";
  import Forward from "@lucide/svelte/icons/forward";
  import SquareKanban from "@lucide/svelte/icons/square-kanban";

  import type { SessionDetail, SessionState } from "../api/bindings";
  import Forget from "../components/Forget.svelte";
  import Tabs from "../components/Tabs.svelte";
  import Problems from "../components/Problems.svelte";
  import Spent from "../components/Spent.svelte";
  import { clock } from "../lib/clock.svelte";
  import { cost, counted, dayAndTime, dotted, duration, period, size, spent } from "../lib/format";
  import { useKeys } from "../lib/keys.svelte";
  import { agentInfo, agentName, folderOf, isAway, whereabouts } from "../lib/overview";
  import {
    boardHref,
    route,
    sessionHref,
    sessionsHref,
    type Tab,
    TABS,
    usageHref,
  } from "../lib/route.svelte";
  import PlainBanner from "../now/PlainBanner.svelte";
  import StateBanner from "../now/StateBanner.svelte";
  import SessionFlags from "../sessions/SessionFlags.svelte";
  import ExportMenu from "./ExportMenu.svelte";
  import HandOffDialog from "./HandOffDialog.svelte";
  import LinkedTasks from "./LinkedTasks.svelte";
  import Title from "./Title.svelte";

  let { session, standing, tab }: { session: SessionDetail; standing: SessionState | undefined; tab: Tab } =
    $props();

  const items = $derived(session.checklist.items);
  const done = $derived(items.filter((item) => item.status === "completed").length);
  const names: Record<Tab, string> = $derived({
    messages: "Messages",
    subtasks: `Subtasks ${session.subtaskCount}`,
    tools: "Tools",
    thinking: "Thinking",
    files: "Files",
    environment: "Environment",
    focus: `${agentInfo(session.agent)?.checklistName ?? "Tasks"}${items.length > 0 ? ` ${done}/${items.length}` : ""}`,
  });
  const chips: [Tab, number, string][] = $derived([
    ["messages", session.messageCount, "message"],
    ["subtasks", session.subtaskCount, "subtask"],
    ["tools", session.toolCallCount, "tool call"],
    ["thinking", session.thinkingCount, "thought"],
    ["files", session.fileCount, "file"],
  ]);

  let exportMenu: ExportMenu | undefined = $state();
  let isHandingOff = $state(false);
  useKeys({ e: () => exportMenu?.show(), g: () => (isHandingOff = true) });
</script>

<header class={["screen-header", { brief: tab === "files" }]}>
  <div class="top row">
    <a class="back" href={route.beforeSession} aria-label="Back"><ArrowLeft size={17} /></a>
    <Title {session} />
    <SessionFlags {session} />
    <span class="grow"></span>
    {#each session.lists as { listId, title, stats, taskCount } (listId)}
      {const isOwn = $derived(taskCount === items.length && stats.completed === done)}
      <a
        class="button"
        href={boardHref(listId)}
        title={isOwn
          ? title
          : `${title}: ${stats.completed} of ${taskCount} done. The board has every task that the list has held, whoever made it. The tab has this session's latest.`}
      >
        <SquareKanban size={14} /> <span class="spare-word">Board</span>
        {taskCount > 0
          ? `${stats.completed}/${taskCount}${isOwn || items.length === 0 ? "" : " in all"}`
          : ""}
      </a>
    {/each}
    <button
      class="button"
      title="Carry this session over to another agent (g)"
      onclick={() => (isHandingOff = true)}
    >
      <Forward size={14} /> <span class="spare-word">Hand off</span>
    </button>
    <ExportMenu bind:this={exportMenu} id={session.id} />
    <Forget
      id={session.id}
      noun="session"
      consequence="Its messages, its subagents and the tasks of its own list are deleted."
      thenGoTo={route.lastList}
    />
  </div>
  <div class="facts row wrap">
    <span class="muted">
      {#if whereabouts(session)}{whereabouts(session)} ·{/if}
      {#if session.branch}
        <a
          class="branch"
          href={sessionsHref({ project: session.repository ?? folderOf(session), branch: session.branch })}
          title="All sessions on this branch"
        >
          {session.branch}
        </a> ·
      {/if}
      {dotted(
        agentName(session.agent),
        session.model,
        period(session.startedAt, session.updatedAt, clock.now),
        `${size(session.sizeBytes)} stored`,
      )}
    </span>
  </div>
  <div class="facts row wrap">
    {#if session.activeSeconds > 0}<span class="chip">{duration(session.activeSeconds)} active</span>{/if}
    {#each chips.filter(([, count]) => count > 0) as [name, count, noun] (name)}
      <a class="count chip" href={sessionHref(session.id, name)} tabindex="-1">{counted(count, noun)}</a>
    {/each}
    {#if session.spentUsd === null && session.costUsd !== null}
      <span
        class="chip"
        title="The agent logged this for the whole session. Usage leaves it out, since no price is known for its requests."
      >
        {cost(session.costUsd)} logged
      </span>
    {:else if spent(session)}
      {const hasOwnTotal = $derived(session.costUsd !== null && session.estimatedUsd !== null)}
      <a class="chip" href={usageHref({ session: session.id, by: "prompt", range: "all" })} tabindex="-1">
        <Spent
          spend={session}
          note={hasOwnTotal ? `The agent logged ${cost(session.costUsd ?? 0)} for the whole session.` : ""}
        />
      </a>
    {/if}
    {#if session.totalSpend.spentUsd !== session.spentUsd}
      <span class="chip">
        <Spent spend={session.totalSpend} suffix=" with {counted(session.childCount, 'child session')}" />
      </span>
    {/if}
  </div>
  {#if session.parent}
    <p class="muted clip">
      Child of <a class="link" href={sessionHref(session.parent.id)}>{session.parent.title}</a>
    </p>
  {/if}
  <div class="facts links"><LinkedTasks id={session.id} /></div>
  {#if session.machine !== null && isAway(session.machine)}
    <PlainBanner
      state="unknown"
      detail="{session.machine} is out of reach, and this is the session as it was last copied"
    />
  {:else if standing}
    <StateBanner session={standing} />
  {:else}
    <PlainBanner
      state={session.state}
      detail={session.updatedAt && `last active ${dayAndTime(session.updatedAt, clock.now)}`}
    />
  {/if}
  <Problems problems={session.problems} folder={session.path} />
  <Tabs
    label="Session"
    tabs={TABS.map((name) => ({
      name: names[name],
      href: sessionHref(session.id, name),
      isCurrent: name === tab,
    }))}
  />
</header>
{#if isHandingOff}<HandOffDialog {session} onclose={() => (isHandingOff = false)} />{/if}

<style>
  .branch:hover {
    text-decoration: underline;
  }

  .links {
    display: contents;
  }

  @media (width < 700px) {
    header > .top {
      gap: 2px 6px;
    }

    .top :global(h1) {
      max-width: calc(100% - 64px);
    }

    /* The buttons go below the title. */
    .top > .grow {
      flex-basis: 100%;
    }

    /* A diff needs the height. */
    .brief .facts,
    .count {
      display: none;
    }
  }
</style>
