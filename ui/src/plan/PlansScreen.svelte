<script lang="ts">
  import { commands, type PlanSummary, type Status } from "../api/bindings";
  import { isDesktop } from "../api/transport";
  import LiveList from "../components/LiveList.svelte";
  import Notice from "../components/Notice.svelte";
  import Pending from "../components/Pending.svelte";
  import type { Page } from "../lib/pager.svelte";
  import { PLANS_HREF } from "../lib/route.svelte";
  import { chooseFolder, setDemo } from "../shell/actions.svelte";
  import PlanRow from "./PlanRow.svelte";

  let { status }: { status: Status } = $props();

  async function fetch(offset: number, limit: number): Promise<Page<PlanSummary>> {
    const plans = await commands.plans();
    return { items: plans.slice(offset, offset + limit), total: plans.length };
  }
</script>

<header class="row">
  <h1 class="grow">Taskmaster</h1>
  <button class="button" onclick={chooseFolder}>Open folder…</button>
</header>
<LiveList
  label="Projects"
  rememberAs={PLANS_HREF}
  pageSize={200}
  {fetch}
  isAffected={(change) => change.sessionIds.length === 0 || change.projects.length > 0}
  idOf={(plan) => plan.project}
>
  {#snippet item(plan: PlanSummary)}
    <PlanRow {plan} />
  {/snippet}
  {#snippet empty()}
    {#if status.ready}
      <Notice title="No Taskmaster project yet">
        <p>
          Yardlight looked for <span class="path">.taskmaster/tasks/tasks.json</span> and
          <span class="path">tasks/tasks.json</span>
          in the folders where your sessions ran. For any other, {isDesktop
            ? "drop its folder on this window"
            : "open its folder"}.
        </p>
        <button class="button" onclick={() => setDemo(true)}>Try the demo</button>
      </Notice>
    {:else}
      <Pending />
    {/if}
  {/snippet}
</LiveList>

<style>
  header {
    padding: 18px var(--gutter) 14px;
    border-bottom: 1px solid var(--line);
  }
</style>
