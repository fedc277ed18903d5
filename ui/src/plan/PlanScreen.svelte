<script lang="ts">
  import { commands, type Plan } from "../api/bindings";
  import { onChange, touchesPlan } from "../api/changes.svelte";
  import Pending from "../components/Pending.svelte";
  import { Live } from "../lib/live.svelte";
  import { isDemo } from "../lib/overview";
  import { planHref, PLANS_HREF } from "../lib/route.svelte";
  import PlanTabs from "./PlanTabs.svelte";
  import RemovePlan from "./RemovePlan.svelte";
  import StrayTexts from "./StrayTexts.svelte";
  import { unsent } from "./unsent.svelte";

  let { project, tag }: { project: string; tag: string | null } = $props();

  /** The tag stays as it was first shown, though Taskmaster's current one may change under the form. */
  let shownTag: string | undefined;

  async function fetch(): Promise<Plan> {
    const fetched = await commands.plan(project, shownTag ?? tag);
    shownTag = fetched.tag;
    return fetched;
  }

  const plan = new Live(fetch, (change) => touchesPlan(change, project));

  unsent.sync();
  onChange(() => unsent.sync());
</script>

{#if plan.value}
  <PlanTabs plan={plan.value} error={plan.error} />
{:else}
  {#if plan.error}
    <div class="row">
      <span class="grow">
        {#if plan.error.code !== "TAG_NOT_FOUND"}<StrayTexts {project} />{/if}
      </span>
      {#if !isDemo()}<RemovePlan {project} />{/if}
    </div>
  {/if}
  <Pending
    error={plan.error}
    retry={plan.reload}
    wayOut={tag === null
      ? { name: "All plans", href: PLANS_HREF }
      : { name: "Show the current tag", href: planHref(project) }}
  />
{/if}

<style>
  div {
    justify-content: end;
    padding: 18px var(--gutter) 0;
  }
</style>
