<script lang="ts">
  import Notice from "../components/Notice.svelte";
  import { clock } from "../lib/clock.svelte";
  import { counted, dayAndTime, dotted, elapsed, timeAfter } from "../lib/format";
  import { useRowKeys } from "../lib/rowKeys.svelte";
  import { timeline } from "./lanes";
  import { stateOf } from "./tasks";
  import type { BoardView } from "./view";

  let { view }: { view: BoardView } = $props();

  const ROW_PIXELS = 28;
  const LABEL_PIXELS = 110;
  /** A task stays in progress for good when its session ends, so its bar stops at the last sign of life. */
  const ALIVE_MS = 30 * 60_000;

  useRowKeys(() => view.tasks);

  let width = $state(0);
  const seenAt = $derived(Date.parse(view.board.list.lastSeen ?? "") || clock.now);
  const { lanes, stretches } = $derived(
    timeline(view.tasks, clock.now - seenAt < ALIVE_MS ? clock.now : seenAt),
  );
  const untimed = $derived(
    view.tasks.filter(
      (task) => ["running", "completed"].includes(stateOf(task)) && !task.startedAt && !task.completedAt,
    ),
  );

  const iso = (time: number): string => new Date(time).toISOString();
  const percent = (share: number): string => `${share * 100}%`;

  /** As many as there is room for, evenly spaced. */
  function ticks(start: number, end: number, share: number): { time: string; at: number }[] {
    const steps = Math.min(
      Math.floor((share * width) / LABEL_PIXELS) - 1,
      Math.floor((end - start) / 60_000),
    );
    const at = steps < 1 ? [0] : Array.from({ length: steps + 1 }, (_, step) => step / steps);
    return share * width < LABEL_PIXELS && stretches.length > 4
      ? []
      : at.map((at) => ({ time: iso(start + (end - start) * at), at }));
  }
</script>

{#if lanes.length > 0}
  <div class="page">
    <div class="chart card">
      <div class="lane axis">
        <span></span>
        <div class="track mono muted" bind:clientWidth={width}>
          {#each stretches as { start, end, left, width: share } (start)}
            {#each ticks(start, end, share) as { time, at } (at)}
              <span
                class="tick"
                style:left={percent(left + share * at)}
                style:translate={at === 0 && left < 0.9 ? "0" : at > 0 && at < 1 ? "-50%" : "-100%"}
              >
                {at === 0 ? dayAndTime(time, clock.now) : timeAfter(time, iso(start), clock.now)}
              </span>
            {/each}
          {/each}
        </div>
      </div>
      {#each lanes as { owner, rows, bars } (owner)}
        <section class="lane" aria-label={owner ?? "No owner"} style:color={view.colourOf(owner)}>
          <h2 class="clip">{owner ?? "No owner"}</h2>
          <div class="track" style:height="{rows * ROW_PIXELS}px">
            {#each stretches.slice(1) as { start, left } (start)}<span
                class="fold"
                style:left={percent(left)}
                title="Idle time is left out here"
              ></span>{/each}
            {#each bars as { task, left, width: share, row } (task.id)}
              <a
                class={["bar clip", stateOf(task), { point: task.startedAt === null }]}
                href={view.hrefOf(task.id)}
                data-row
                data-key={task.id}
                title={dotted(
                  `#${task.taskId} ${task.subject}`,
                  task.elapsedSeconds !== null ? elapsed(task.elapsedSeconds) : "start unknown",
                )}
                aria-current={task.id === view.selectedId || undefined}
                style:left="min({percent(left)}, 100% - 22px)"
                style:width={percent(share)}
                style:top="{row * ROW_PIXELS}px"
              >
                <span>{task.startedAt === null ? "◆" : `#${task.taskId} ${task.subject}`}</span>
              </a>
            {/each}
          </div>
        </section>
      {/each}
    </div>
    <p class="muted">
      {dotted(
        lanes.some(({ bars }) => bars.some(({ task }) => task.startedAt === null)) &&
          "◆ marks a completion with no start on record",
        stretches.length > 1 && "dashed lines mark idle time that is left out",
        untimed.length > 0 && `${counted(untimed.length, "task")} with unknown times not shown`,
      )}
    </p>
  </div>
{:else}
  <Notice title="No times are known">
    <p>
      Task files hold no times. A task shows here once Yardlight has seen it start or finish, or has read the
      transcript in which it did.
    </p>
  </Notice>
{/if}

<style>
  .lane {
    display: grid;
    grid-template-columns: 110px minmax(0, 1fr);
    gap: 10px;
    padding: 9px 14px 5px;
  }

  .lane + .lane {
    border-top: 1px solid var(--line);
  }

  h2 {
    font-size: 12.5px;
    font-weight: 550;
    line-height: 24px;
  }

  .track {
    position: relative;
    min-height: 20px;
  }

  .track > * {
    position: absolute;
    white-space: nowrap;
  }

  .tick {
    font-size: 11px;
  }

  .fold {
    inset-block: -9px -5px;
    margin-left: -8px;
    border-left: 1px dashed var(--line-strong);
  }

  .bar {
    min-width: 22px;
    height: 24px;
    border: 1px solid currentcolor;
    border-radius: 5px;
    background: color-mix(in srgb, currentcolor 14%, var(--card));
    font-size: 12px;
    line-height: 22px;
    text-indent: 6px;
  }

  .bar:not(.point) span {
    color: var(--text);
  }

  .running {
    border-right-style: dashed;
    border-radius: 5px 0 0 5px;
  }

  .point {
    border-color: transparent;
    background: none;
  }

  .bar:hover,
  .bar[aria-current] {
    background: color-mix(in srgb, currentcolor 28%, var(--card));
  }

  p {
    margin-top: 10px;
  }
</style>
