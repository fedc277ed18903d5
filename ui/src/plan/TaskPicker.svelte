<!-- @component Asks which task a note or a text belongs to. -->
<script lang="ts">
  import type { PlanTask } from "../api/bindings";
  import Dialog from "../components/Dialog.svelte";
  import { folded } from "../lib/text";

  interface Props {
    /** Why it is asked. */
    reason: string;
    /** What is being placed. */
    text: string;
    rows: PlanTask[];
    onpick: (task: PlanTask) => void;
    onclose: () => void;
  }

  let { reason, text, rows, onpick, onclose }: Props = $props();

  const MOST = 200;

  let filter = $state("");
  const matching = $derived(
    rows.filter(({ id, title }) => folded(`${id} ${title}`).includes(folded(filter.trim()))),
  );

  function pick(task: PlanTask): void {
    onpick(task);
    onclose();
  }
</script>

<Dialog title="Which task does it belong to?" bind:open={() => true, onclose}>
  <p class="text">{text.slice(0, 600)}</p>
  <p class="muted">{reason}</p>
  <input class="field" aria-label="Filter the tasks" placeholder="Filter" bind:value={filter} />
  <ul class="card" aria-label="Tasks to choose from">
    {#each matching.slice(0, MOST) as task (task.key)}
      <li>
        <button
          class={["row", { subtask: task.id.includes(".") }]}
          title={task.description || task.title}
          onclick={() => pick(task)}
        >
          <span class="mono muted">{task.id}</span> <span class="clip">{task.title}</span>
        </button>
      </li>
    {:else}
      <li class="note muted">No task matches.</li>
    {/each}
    {#if matching.length > MOST}<li class="note muted">
        Type to find the other {matching.length - MOST}.
      </li>{/if}
  </ul>
</Dialog>

<style>
  p,
  ul {
    width: min(520px, 78vw);
    overflow-wrap: anywhere;
  }

  ul {
    max-height: min(340px, 45vh);
    overflow-y: auto;
  }

  button,
  .note {
    width: 100%;
    padding: 6px 12px;
  }

  .text {
    max-height: 6em;
    padding-left: 12px;
    overflow: hidden;
    border-left: 2px solid var(--line-strong);
    white-space: pre-wrap;
  }

  .subtask {
    padding-left: 28px;
  }

  button:hover {
    background: var(--hover);
  }
</style>
