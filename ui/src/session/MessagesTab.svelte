<script lang="ts">
  import ArrowDownToLine from "@lucide/svelte/icons/arrow-down-to-line";
  import ChevronDown from "@lucide/svelte/icons/chevron-down";
  import ChevronUp from "@lucide/svelte/icons/chevron-up";
  import { untrack } from "svelte";

  import { KIND_NAMES, type Message, type SessionDetail } from "../api/bindings";
  import Notice from "../components/Notice.svelte";
  import type VirtualList from "../components/VirtualList.svelte";
  import { number } from "../lib/format";
  import { useKeys } from "../lib/keys.svelte";
  import { route, sessionHref } from "../lib/route.svelte";
  import ExportMenu from "./ExportMenu.svelte";
  import FindBar, { finding } from "./FindBar.svelte";
  import MessageList from "./messages/MessageList.svelte";
  import { MessagePages } from "./messages/pages.svelte";

  let { session }: { session: SessionDetail } = $props();

  const pages = new MessagePages(untrack(() => session.id));
  const total = $derived(pages.rows.total ?? 0);

  /** After a restore, the work goes on above what was undone. */
  const latest = $derived.by(() => {
    const standing = session.subtasks.findLastIndex(({ outcome }) => outcome !== "undone");
    return Math.max(0, ((standing < 0 ? undefined : pages.subtaskPositions[standing + 1]) ?? total) - 1);
  });

  /** The address names a subtask or one row to show. */
  const askedSubtask = $derived(route.number("subtask"));
  const askedRow = $derived(route.number("at"));
  const target = $derived(
    askedRow ?? (askedSubtask === undefined ? undefined : pages.subtaskPositions[askedSubtask]),
  );

  let list: VirtualList | undefined = $state();
  let onScreen: [number, number] | undefined = $state();
  let following = $state(false);
  /** How many rows there were when the end was last in view, or when the tab opened. */
  let seen: number | undefined = $state();

  const current = $derived.by(() => {
    const [first, last] = onScreen ?? [target ?? 0, target ?? 0];
    // Near the end, the row asked for cannot scroll to the top. It counts while it is in view.
    const position = target !== undefined && target >= first && target <= last ? target : first;
    const index = pages.subtaskPositions.findLastIndex((start) => start <= position);
    // The messages can arrive before their subtasks do, and the bar must not go meanwhile.
    return session.subtasks[Math.min(index, session.subtasks.length - 1)];
  });

  // The list's scroll position is not a value that Svelte can follow.
  function measure(): void {
    onScreen = list?.visible();
    if (onScreen && onScreen[1] >= latest) seen = total;
  }

  $effect(() => {
    const position = target;
    if (position === undefined || !list) return;
    untrack(() => {
      onScreen = undefined;
      // The focus stays in the field while a text is being looked for.
      if (finding.isOpen) list?.scrollTo(position);
      else list?.focus(position, "start");
    });
  });

  $effect(() => {
    if (total === 0 || !list) return;
    untrack(() => (seen ??= total));
    // The last row grows while it is written, so its coming is followed as well as the count.
    if (following && (pages.rows.at(latest) ?? true)) untrack(() => list?.scrollTo(latest, "end"));
    const settled = setTimeout(measure, 100);
    return () => clearTimeout(settled);
  });

  function step(by: 1 | -1): void {
    const index = (current?.subtaskIndex ?? 0) + by;
    const position = pages.subtaskPositions[index];
    if (position === undefined) return;
    following = false;
    onScreen = undefined;
    route.replace(sessionHref(session.id, "messages", { subtask: index }));
    list?.focus(position, "start");
  }

  const isMarked = (message: Message): boolean =>
    message.subtaskIndex === askedSubtask || message.position === askedRow;

  function noteScrollKey({ key, shiftKey, target }: KeyboardEvent): void {
    const goesBack = ["PageUp", "ArrowUp", "Home", "k"].includes(key) || (key === " " && shiftKey);
    if (goesBack && !(target instanceof HTMLInputElement)) following = false;
  }

  useKeys({ n: () => step(1), p: () => step(-1), f: () => (following = !following) });
</script>

<svelte:window onkeydown={noteScrollKey} />

{#if finding.isOpen}<FindBar id={session.id} from={() => list?.visible()[0] ?? 0} />{/if}
{#if current && total > 0}
  <div class="bar row" role="toolbar" aria-label="Current subtask" data-kind={current.kind}>
    <span class="kind">#{current.subtaskIndex} {KIND_NAMES[current.kind]}</span>
    {#if current.outcome === "undone"}<span class="chip" title="It was taken back. Its tokens stay spent">
        undone
      </span>{/if}
    <span class="grow clip muted">{current.prompt.slice(0, 1200)}</span>
    <ExportMenu id={session.id} subtask={current.subtaskIndex} />
    <button
      class="button small"
      aria-label="Previous subtask"
      title="Previous subtask (p)"
      disabled={current.subtaskIndex === 0}
      onclick={() => step(-1)}
    >
      <ChevronUp size={14} />
    </button>
    <button
      class="button small"
      aria-label="Next subtask"
      title="Next subtask (n)"
      disabled={current.subtaskIndex === session.subtasks.length - 1}
      onclick={() => step(1)}
    >
      <ChevronDown size={14} />
    </button>
    <button
      class="button small"
      title="Keep the latest message in view (f)"
      aria-pressed={following}
      onclick={() => (following = !following)}
    >
      <ArrowDownToLine size={14} /> Follow
      {#if !following && seen !== undefined && total > seen}<span class="link">
          · {number(total - seen)} new
        </span>{/if}
    </button>
  </div>
{/if}

<!-- Scrolling back by hand ends following. -->
<div
  class="messages"
  role="presentation"
  ontouchmove={() => (following = false)}
  onwheelcapture={(event) => (following &&= event.deltaY >= 0)}
>
  <MessageList
    bind:list
    {session}
    rows={pages.rows}
    label="Messages"
    start={target}
    {isMarked}
    onscroll={measure}
  >
    {#snippet empty()}
      <Notice title="No messages">
        <p>None could be read from <span class="path">{session.path}</span></p>
      </Notice>
    {/snippet}
  </MessageList>
</div>

<style>
  .bar {
    gap: 6px;
    margin: 0 var(--gutter);
    padding: 7px 0;
    border-bottom: 1px solid var(--line);
  }

  .kind {
    margin-right: 4px;
    color: var(--kind);
    font-size: 12px;
    font-weight: 600;
  }

  .messages {
    display: flex;
    flex: 1;
    flex-direction: column;
  }
</style>
