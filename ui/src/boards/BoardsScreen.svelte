<script lang="ts">
  import { type AgentSummary, commands, type Status, type TaskList } from "../api/bindings";
  import LiveList from "../components/LiveList.svelte";
  import Pending from "../components/Pending.svelte";
  import Tabs from "../components/Tabs.svelte";
  import type { Page } from "../lib/pager.svelte";
  import { AGENTS_HREF, LISTS_HREF, route } from "../lib/route.svelte";
  import AgentCard from "./AgentCard.svelte";
  import ListRow from "./ListRow.svelte";
  import NoTasks from "./NoTasks.svelte";

  let { status }: { status: Status } = $props();

  const showsLists = $derived(route.path[1] === "lists");

  async function fetchAgents(offset: number, limit: number): Promise<Page<AgentSummary>> {
    const page = await commands.agents({ offset, limit });
    return { items: page.agents, total: page.totalCount };
  }

  async function fetchLists(offset: number, limit: number): Promise<Page<TaskList>> {
    const page = await commands.taskLists(null, { offset, limit });
    return { items: page.taskLists, total: page.totalCount };
  }
</script>

{#snippet empty()}
  {#if status.ready}<NoTasks />{:else}<Pending />{/if}
{/snippet}

<header class="screen-header">
  <h1>Boards</h1>
  <Tabs
    label="Boards"
    tabs={[
      { name: "Agents", href: AGENTS_HREF, isCurrent: !showsLists },
      { name: "Lists", href: LISTS_HREF, isCurrent: showsLists },
    ]}
  />
</header>
{#if showsLists}
  <LiveList
    label="Lists"
    rememberAs={LISTS_HREF}
    pageSize={50}
    fetch={fetchLists}
    idOf={(list) => list.listId}
    {empty}
  >
    {#snippet item(list: TaskList)}<ListRow {list} />{/snippet}
  </LiveList>
{:else}
  <LiveList
    label="Agents"
    rememberAs={AGENTS_HREF}
    rowHeight={116}
    pageSize={24}
    fetch={fetchAgents}
    idOf={(agent) => agent.id}
    {empty}
  >
    {#snippet item(agent: AgentSummary)}<AgentCard {agent} />{/snippet}
  </LiveList>
{/if}
