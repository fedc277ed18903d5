<!-- @component One figure for each day, as bars. Pointing at a day shows its figure in place of the total. -->
<script lang="ts">
  import type { Totals } from "../api/bindings";
  import { clock } from "../lib/clock.svelte";
  import { calendarDay } from "../lib/format";

  interface Props {
    title: string;
    days: Totals[];
    valueOf: (day: Totals) => number;
    describe: (value: number) => string;
    /** The day that is pointed at, in this chart or one beside it. */
    picked: number | undefined;
  }

  let { title, days, valueOf, describe, picked = $bindable() }: Props = $props();

  const date = (index: number): string => calendarDay(days.at(index)?.day ?? "1970", clock.now);
  const values = $derived(days.map(valueOf));
  const most = $derived(Math.max(...values));
  const total = $derived(values.reduce((sum, value) => sum + value, 0));
  const current = $derived(picked ?? days.length - 1);

  function step(event: KeyboardEvent): void {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (by === undefined || event.altKey) return;
    event.preventDefault();
    picked = Math.max(0, Math.min(current + by, days.length - 1));
  }
</script>

<figure class="card">
  <figcaption>
    <span class="heading">{title}</span>
    <span class="row">
      <strong>{describe(picked === undefined ? total : (values[picked] ?? 0))}</strong>
      <span class="muted clip">{picked === undefined ? `in ${days.length} days` : `on ${date(picked)}`}</span>
    </span>
  </figcaption>
  <div
    class="bars"
    role="slider"
    tabindex="0"
    aria-label="{title} by day"
    aria-valuemin={0}
    aria-valuemax={days.length - 1}
    aria-valuenow={current}
    aria-valuetext="{date(current)}: {describe(values[current] ?? 0)}"
    onkeydown={step}
    onblur={() => (picked = undefined)}
    onpointerleave={() => (picked = undefined)}
  >
    {#each values as value, at (at)}
      <span class={{ picked: picked === at }} role="presentation" onpointerenter={() => (picked = at)}>
        {#if value > 0}<i style:height="{(100 * value) / most}%"></i>{/if}
      </span>
    {/each}
  </div>
  <p class="dates row muted"><span class="grow clip">{date(0)}</span><span class="clip">{date(-1)}</span></p>
</figure>

<style>
  figure {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 4px;
    margin: 0;
    padding: 10px 14px 8px;
  }

  strong {
    font-size: 16px;
    font-weight: 600;
    white-space: nowrap;
  }

  .bars {
    display: flex;
    height: 64px;
    border-bottom: 1px solid var(--line-strong);
    outline-offset: 2px;
  }

  .bars span {
    display: flex;
    flex: 1;
    align-items: end;
    padding: 0 1px;
  }

  .picked {
    background: var(--hover);
  }

  i {
    flex: 1;
    min-height: 2px;
    border-radius: 2px 2px 0 0;
    background: var(--blue);
  }

  .dates {
    gap: 4px;
    font-size: 11px;
  }
</style>
