<script lang="ts">
  import ArrowLeft from "@lucide/svelte/icons/arrow-left";

  import type { SessionDetail } from "../api/bindings";
  import Problems from "../components/Problems.svelte";
  import { clock } from "../lib/clock.svelte";
  import { AGENT_NAMES, cost, counted, dayAndTime, dotted, duration, lastSegment } from "../lib/format";
  import { useKeys } from "../lib/keys.svelte";
  import { route, sessionHref, type Tab, TABS } from "../lib/route.svelte";
  import SessionFlags from "../sessions/SessionFlags.svelte";
  import ExportMenu from "./ExportMenu.svelte";

  let { session, tab }: { session: SessionDetail; tab: Tab } = $props();

  const items = $derived(session.checklist.items);
  const done = $derived(items.filter((item) => item.status === "completed").length);
  const names: Record<Tab, string> = $derived({
    messages: "Messages",
    subtasks: `Subtasks ${session.subtaskCount}`,
    tools: "Tools",
    thinking: "Thinking",
    files: "Files",
    environment: "Environment",
    focus: items.length > 0 ? `Focus chain ${done}/${items.length}` : "Focus chain",
  });
  const chips: [Tab, number, string][] = $derived([
    ["messages", session.messageCount, "message"],
    ["subtasks", session.subtaskCount, "subtask"],
    ["tools", session.toolCallCount, "tool call"],
    ["thinking", session.thinkingCount, "thought"],
    ["files", session.fileCount, "file"],
  ]);

  let exportMenu: ExportMenu | undefined = $state();
  useKeys({ e: () => exportMenu?.show() });
</script>

<header>
  <div class="row">
    <a class="back row muted" href={route.lastList} aria-label="Back to the list"><ArrowLeft size={17} /></a>
    <h1 class="clip" title={session.title}>{session.title}</h1>
    <SessionFlags {session} />
    <span class="grow"></span>
    <ExportMenu bind:this={exportMenu} id={session.id} />
  </div>
  <div class="row wrap">
    <span class="about muted">
      {dotted(
        session.project && lastSegment(session.project),
        AGENT_NAMES[session.agent],
        session.model,
        session.startedAt && dayAndTime(session.startedAt, clock.now),
      )}
    </span>
    {#if session.activeSeconds > 0}<span class="chip">{duration(session.activeSeconds)} active</span>{/if}
    {#each chips.filter(([, count]) => count > 0) as [name, count, noun] (name)}
      <a class="chip" href={sessionHref(session.id, name)} tabindex="-1">{counted(count, noun)}</a>
    {/each}
    {#if session.costUsd !== null}<span class="chip" title="As the agent logged it">
        {cost(session.costUsd)}
      </span>{/if}
    {#if session.childCount > 0 && session.totalCostUsd !== null}
      <span class="chip">
        {cost(session.totalCostUsd)} with {counted(session.childCount, "child session")}
      </span>
    {/if}
  </div>
  {#if session.parent}
    <p class="muted clip">
      Child of <a class="link" href={sessionHref(session.parent.id)}>{session.parent.title}</a>
    </p>
  {/if}
  <Problems problems={session.problems} folder={session.path} />
  <nav class="tabs" aria-label="Session">
    {#each TABS as name (name)}
      <a href={sessionHref(session.id, name)} aria-current={name === tab ? "page" : undefined}>
        {names[name]}
      </a>
    {/each}
  </nav>
</header>

<style>
  header {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 6px;
    padding: 18px var(--gutter) 0;
  }

  .back {
    flex: none;
    margin-left: -4px;
    padding: 4px;
    border-radius: 6px;
  }

  .back:hover {
    background: var(--hover);
    color: var(--text);
  }

  .about {
    margin-right: 6px;
  }

  .tabs {
    display: flex;
    gap: 20px;
    margin-top: 4px;
    overflow-x: auto;
    box-shadow: inset 0 -1px var(--line);
    white-space: nowrap;
  }

  .tabs a {
    padding: 8px 0;
    border-bottom: 2px solid transparent;
    color: var(--muted);
  }

  .tabs a:hover,
  .tabs a[aria-current] {
    color: var(--text);
  }

  .tabs a[aria-current] {
    border-color: var(--text);
  }
</style>
