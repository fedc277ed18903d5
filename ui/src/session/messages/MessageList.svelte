<script lang="ts">
  import type { Snippet } from "svelte";
  import { SvelteSet } from "svelte/reactivity";

  import type { Message, SessionDetail } from "../../api/bindings";
  import Notice from "../../components/Notice.svelte";
  import Pending from "../../components/Pending.svelte";
  import VirtualList from "../../components/VirtualList.svelte";
  import type { Pager } from "../../lib/pager.svelte";
  import { route, sessionHref } from "../../lib/route.svelte";
  import { soughtOf } from "../../lib/sought";
  import MessageRow from "./MessageRow.svelte";

  interface Props {
    session: SessionDetail;
    rows: Pager<Message>;
    label: string;
    /** The rows are picked out of the conversation, so each links back to its place. */
    excerpts?: boolean;
    isMarked?: (message: Message) => boolean;
    start?: number;
    list?: VirtualList;
    onscroll?: () => void;
    empty: Snippet;
  }

  let {
    session,
    rows,
    label,
    excerpts = false,
    isMarked,
    start,
    list = $bindable(),
    onscroll,
    empty,
  }: Props = $props();

  const ROW_HEIGHT = 96;

  /** Kept here, since a row that scrolls out of sight is destroyed. */
  const unfolded = new SvelteSet<string>();

  const NOTHING: RegExp[] = [];
  const hit = $derived({ at: route.number("at"), sought: soughtOf(route.params.mark) });
</script>

{#if session.removed && rows.total === 0 && !excerpts}
  <Notice title="The messages went with the files">
    <p>They were gone before Yardlight began to keep messages. It kept the prompts, results and costs.</p>
    <a class="button" href={sessionHref(session.id, "subtasks", { subtask: route.number("subtask") })}>
      Show the subtasks
    </a>
  </Notice>
{:else if rows.total === undefined}
  <Pending error={rows.error} retry={() => rows.reload()} />
{:else if rows.total === 0}
  {@render empty()}
{:else}
  <VirtualList
    bind:this={list}
    {label}
    count={rows.total}
    rowHeight={ROW_HEIGHT}
    rememberAs="{session.id}/{label}"
    {start}
    {onscroll}
  >
    {#snippet row(index: number)}
      {const message = $derived(rows.at(index))}
      <div style:height={message ? undefined : `${ROW_HEIGHT}px`} {@attach rows.showing(index)}>
        {#if message}
          <MessageRow
            {session}
            {message}
            {unfolded}
            excerpt={excerpts}
            marked={isMarked?.(message) ?? false}
            sought={message.position === hit.at ? hit.sought : NOTHING}
            onreveal={(pixels) => list?.scrollBy(pixels)}
          />
        {/if}
      </div>
    {/snippet}
  </VirtualList>
{/if}
