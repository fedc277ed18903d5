<script lang="ts">
  import { untrack } from "svelte";

  import { commands, type SessionQuery } from "../api/bindings";
  import { onChange } from "../api/changes.svelte";
  import Notice from "../components/Notice.svelte";
  import Pending from "../components/Pending.svelte";
  import VirtualList from "../components/VirtualList.svelte";
  import { Pager } from "../lib/pager.svelte";
  import { sessionsHref } from "../lib/route.svelte";
  import SessionRow from "./SessionRow.svelte";

  let { query }: { query: SessionQuery } = $props();

  const ROW_HEIGHT = 58;

  const sessions = new Pager(
    async (offset, limit) => {
      const page = await commands.sessions({ ...query, offset, limit });
      return { items: page.sessions, total: page.totalCount };
    },
    100,
    notePlace,
  );

  let list: VirtualList | undefined = $state();
  /** The sessions that were at the top of the screen and under the focus when a change came. */
  let anchor: { id: string; index: number } | undefined;
  let focusedId: string | undefined;

  onChange(() => sessions.reload());

  function notePlace(): void {
    const index = list?.visible()[0] ?? 0;
    const id = sessions.at(index)?.id;
    anchor = index > 0 && id !== undefined ? { id, index } : undefined;
    focusedId = document.activeElement?.closest<HTMLElement>("[data-session]")?.dataset.session;
  }

  // A session that comes in above must not push the rows that are being read, or take the focus.
  $effect(() => {
    const indexOf = (id: string | undefined): number | undefined =>
      sessions.find((session) => session.id === id);
    const [top, focused] = [indexOf(anchor?.id), indexOf(focusedId)];
    untrack(() => {
      // One that jumped to the top is not followed there.
      if (anchor && top !== undefined && top > anchor.index)
        list?.scrollBy((top - anchor.index) * ROW_HEIGHT);
      if (focused !== undefined) list?.keepFocusOn(focused);
      anchor = focusedId = undefined;
    });
  });

  export function focusFirst(): void {
    list?.focus(0);
  }
</script>

{#if sessions.total === undefined}
  <Pending error={sessions.error} retry={() => sessions.reload()} />
{:else if sessions.total === 0}
  <Notice title="No session matches">
    <p>The filter looks in every prompt, and in the project, model, agent and id.</p>
    <a class="button" href={sessionsHref()}>Show all sessions</a>
  </Notice>
{:else}
  <VirtualList
    bind:this={list}
    label="Sessions"
    count={sessions.total}
    rowHeight={ROW_HEIGHT}
    rememberAs={sessionsHref(query)}
  >
    {#snippet row(index: number)}
      {const session = $derived(sessions.at(index))}
      <div style:height="{ROW_HEIGHT}px" {@attach sessions.showing(index)}>
        {#if session}<SessionRow {session} />{/if}
      </div>
    {/snippet}
  </VirtualList>
{/if}
