<!-- @component How much of each subscription is used, as the agents last reported it. -->
<script lang="ts">
  import type { Allowance } from "../api/bindings";
  import { clock } from "../lib/clock.svelte";
  import { ago, dayAndTime, fullTime } from "../lib/format";
  import { agentName } from "../lib/overview";

  let { allowances }: { allowances: Allowance[] } = $props();

  function nameOf({ agent, limit, windowMinutes: minutes }: Allowance): string {
    const span = minutes % 1440 === 0 ? `${minutes / 1440}-day` : `${Math.round(minutes / 6) / 10}-hour`;
    return `${agentName(agent)} ${limit} ${minutes === 10_080 ? "weekly" : span}`;
  }
</script>

<section aria-label="Allowance">
  <ul>
    {#each allowances as allowance (nameOf(allowance))}
      {const { usedPercent, resetsAt, readAt } = $derived(allowance)}
      {const hasReset = $derived(resetsAt !== null && Date.parse(resetsAt) <= clock.now)}
      <li title="As the agent reported it, {fullTime(readAt)}">
        <p class="row">
          <span class="grow clip">{nameOf(allowance)}</span>
          <span class={["mono", { bad: !hasReset && usedPercent >= 90 }]}>
            {hasReset ? "–" : `${Math.round(usedPercent)}%`}
          </span>
        </p>
        <progress aria-hidden="true" value={hasReset ? 0 : usedPercent} max="100"></progress>
        <p class="muted clip">
          {hasReset ? "Has reset · " : resetsAt ? `Resets ${dayAndTime(resetsAt, clock.now)} · ` : ""}read {ago(
            readAt,
            clock.now,
          )}
        </p>
      </li>
    {/each}
  </ul>
</section>

<style>
  section {
    margin-bottom: 18px;
  }

  ul {
    display: grid;
    grid-template-columns: repeat(auto-fill, minmax(200px, 1fr));
    gap: 8px 24px;
    font-size: 12px;
  }

  li {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 3px;
  }

  progress {
    width: 100%;
  }
</style>
