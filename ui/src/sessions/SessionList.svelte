<script lang="ts">
  import { commands, type SessionQuery, type SessionSummary } from "../api/bindings";
  import LiveList from "../components/LiveList.svelte";
  import Notice from "../components/Notice.svelte";
  import type { Page } from "../lib/pager.svelte";
  import { sessionsHref } from "../lib/route.svelte";
  import SessionRow from "./SessionRow.svelte";

  let { query }: { query: SessionQuery } = $props();

  let list: { focusFirst: () => void } | undefined = $state();

  async function fetch(offset: number, limit: number): Promise<Page<SessionSummary>> {
    const page = await commands.sessions({ ...query, offset, limit });
    return { items: page.sessions, total: page.totalCount };
  }

  export function focusFirst(): void {
    list?.focusFirst();
  }
</script>

<LiveList
  bind:this={list}
  label="Sessions"
  rememberAs={sessionsHref(query)}
  pageSize={100}
  {fetch}
  idOf={(session) => session.id}
>
  {#snippet item(session: SessionSummary)}<SessionRow
      {session}
      tab={query.unreviewed ? "files" : "subtasks"}
    />{/snippet}
  {#snippet empty()}
    <Notice title={query.unreviewed && !query.text ? "Nothing to review" : "No session matches"}>
      <p>
        {query.unreviewed && !query.text
          ? "A session that has changed files waits here, once it has stopped, until you accept the changes."
          : "The filter looks in every prompt, and in the title, project, branch, model, agent and id."}
      </p>
      <a class="button" href={sessionsHref()}>Show all sessions</a>
    </Notice>
  {/snippet}
</LiveList>
