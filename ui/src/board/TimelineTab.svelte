<script lang="ts">
  import { untrack } from "svelte";

  import { commands } from "../api/bindings";
  import { touchesList } from "../api/changes.svelte";
  import Notice from "../components/Notice.svelte";
  import Pending from "../components/Pending.svelte";
  import { clock } from "../lib/clock.svelte";
  import { counted, dotted, elapsed, timeAfter } from "../lib/format";
  import { Live } from "../lib/live.svelte";
  import { useRowKeys } from "../lib/rowKeys.svelte";
  import { labels, timeline } from "./lanes";
  import { runsOf } from "./runs";
  import { stateOf } from "./tasks";
  import type { BoardView } from "./view";

  let { view }: { view: BoardView } = $props();

  const ROW_PIXELS = 28;
  /** A task stays in progress for good when its session ends, so its bar stops at the last sign of life. */
  const ALIVE_MS = 30 * 60_000;

  useRowKeys(() => view.tasks);

  let width = $state(0);
  const seenAt = $derived(Date.parse(view.board.list.lastSeen ?? "") || clock.now);
  const listId = untrack(() => view.board.list.listId);
  const history = new Live(
    () => commands.taskHistory(listId),
    (change) => touchesList(change, listId),
  );
  const runs = $derived(
    runsOf(view.tasks, history.value ?? [], clock.now - seenAt < ALIVE_MS ? clock.now : seenAt),
  );
  const { lanes, stretches } = $derived(timeline(runs));
  const untimed = $derived(
    view.tasks.filter(
      (task) => ["running", "completed"].includes(stateOf(task)) && !task.startedAt && !task.completedAt,
    ),
  );

  const iso = (time: number): string => new Date(time).toISOString();
  const percent = (share: number): string => `${share * 100}%`;
  const nameOf = (time: number, before: number | undefined): string =>
    timeAfter(iso(time), before === undefined ? null : iso(before), clock.now);
</script>

{#if !history.value}
  <Pending error={history.error} retry={history.reload} />
{:else if lanes.length > 0}
  <div class="page">
    <div class="chart card">
      <div class="lane axis">
        <span></span>
        <div class="track mono muted" bind:clientWidth={width}>
          {#each labels(stretches, width, nameOf) as { text, left } (left)}
            <span class="tick" style:left="{left}px">{text}</span>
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
                title="Nothing changed for a while. That time is left out."
              ></span>{/each}
            {#each bars as { run: { task, start, end, kind }, left, width: share, row } (`${task.id} ${start} ${row}`)}
              <a
                class={["bar clip", kind]}
                href={view.hrefOf(task.id)}
                data-row
                data-key={task.id}
                title={dotted(
                  `#${task.taskId} ${task.subject}`,
                  kind === "instant" ? "start unknown" : elapsed((end - start) / 1000),
                  kind === "dropped" && "left unfinished",
                )}
                aria-current={task.id === view.selectedId || undefined}
                style:left="min({percent(left)}, 100% - 22px)"
                style:width={percent(share)}
                style:top="{row * ROW_PIXELS}px"
              >
                <span>{kind === "instant" ? "◆" : `#${task.taskId} ${task.subject}`}</span>
              </a>
            {/each}
          </div>
        </section>
      {/each}
    </div>
    <p class="muted">
      {dotted(
        runs.some(({ kind }) => kind === "instant") && "◆ marks a completion with no start on record",
        runs.some(({ kind }) => kind === "dropped") && "a striped bar was left unfinished",
        stretches.length > 1 && "dashed lines mark time in which nothing changed, which is left out",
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

  .bar:not(.instant) span {
    color: var(--text);
  }

  .running {
    border-right-style: dashed;
    border-radius: 5px 0 0 5px;
  }

  .dropped {
    background: repeating-linear-gradient(
      135deg,
      color-mix(in srgb, currentcolor 22%, var(--card)) 0 3px,
      var(--card) 3px 8px
    );
  }

  .instant {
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
