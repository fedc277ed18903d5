<script lang="ts">
  import Circle from "@lucide/svelte/icons/circle";
  import CircleCheck from "@lucide/svelte/icons/circle-check";
  import CircleDot from "@lucide/svelte/icons/circle-dot";

  import type { SessionDetail } from "../api/bindings";
  import Notice from "../components/Notice.svelte";
  import { clockTime, counted, fullTime } from "../lib/format";
  import { boardHref, sessionHref } from "../lib/route.svelte";

  let { session }: { session: SessionDetail } = $props();

  const STATUSES = {
    pending: { Icon: Circle, name: "To do", colour: "muted" },
    in_progress: { Icon: CircleDot, name: "In progress", colour: "link" },
    completed: { Icon: CircleCheck, name: "Done", colour: "good" },
  };

  const { items, history } = $derived(session.checklist);
  const done = $derived(items.filter((item) => item.status === "completed").length);
</script>

{#if items.length > 0}
  <!-- svelte-ignore a11y_no_noninteractive_tabindex (so that keys can scroll it) -->
  <div class="page" role="group" aria-label="Checklist" tabindex="0">
    <section>
      <div class="row">
        <h2 class="heading grow">{done} of {items.length} done</h2>
        <progress aria-label="Progress" value={done} max={items.length}></progress>
      </div>
      {#each session.lists.filter(({ taskCount }) => taskCount > items.length) as { listId, taskCount } (listId)}
        <p class="muted">
          This is the session's latest list. <a class="link" href={boardHref(listId)}>Its board</a> has {counted(
            taskCount,
            "task",
          )}, with earlier ones and those of other sessions.
        </p>
      {/each}
      <ul class="card rows" aria-label="Checklist">
        {#each items as item, at (at)}
          {const { Icon, name, colour } = $derived(STATUSES[item.status])}
          <li class="row" style:padding-left="{14 + item.depth * 23}px">
            <span class="row {colour}" role="img" aria-label={name}><Icon size={15} /></span>
            <span class={["grow", { muted: item.status === "completed" }]}>{item.text}</span>
          </li>
        {/each}
      </ul>
    </section>
    {#if history.length > 0}
      <section>
        <h2 class="heading">History</h2>
        <ol class="card rows" aria-label="History">
          {#each history as step, at (at)}
            <li class="step">
              <span class="mono muted" title={fullTime(step.timestamp)}>
                {step.timestamp ? clockTime(step.timestamp) : ""}
              </span>
              <a class="mono link" href={sessionHref(session.id, "messages", { subtask: step.subtaskIndex })}>
                #{step.subtaskIndex}
              </a>
              <div class="grow">
                {#each step.completed as text, at (at)}<p><span class="good">✓</span> {text}</p>{/each}
                {#if step.added.length > 0}
                  <p class="muted" title={step.added.join("\n")}>
                    Added {step.added.length === 1
                      ? `“${step.added[0]}”`
                      : counted(step.added.length, "item")}
                  </p>
                {/if}
              </div>
              <span class="mono muted">{step.done}/{step.total}</span>
            </li>
          {/each}
        </ol>
      </section>
    {/if}
  </div>
{:else}
  <Notice title="No checklist">
    <p>
      An agent's tasks, todo list or focus chain show here, with each step as it was ticked off. This session
      has none.
    </p>
  </Notice>
{/if}

<style>
  li {
    padding: 7px 14px;
    overflow-wrap: anywhere;
  }

  .step {
    display: flex;
    align-items: baseline;
    gap: 14px;
  }
</style>
