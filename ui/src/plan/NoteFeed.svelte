<script lang="ts">
  import type { PlanTask } from "../api/bindings";
  import Notice from "../components/Notice.svelte";
  import VirtualList from "../components/VirtualList.svelte";
  import Entry from "./Entry.svelte";

  let { rows, hrefOf }: { rows: PlanTask[]; hrefOf: (key: string) => string } = $props();

  const notes = $derived(
    rows
      .flatMap((task) =>
        task.thread.filter((entry) => entry.timestamp !== null).map((entry) => ({ task, entry })),
      )
      .sort((a, b) => (b.entry.timestamp ?? "").localeCompare(a.entry.timestamp ?? "")),
  );
</script>

{#if notes.length > 0}
  <VirtualList label="Notes" count={notes.length} rowHeight={80} keepsPlace>
    {#snippet row(index: number)}
      {const note = $derived(notes[index])}
      {#if note}
        <div>
          <Entry entry={note.entry}>
            <a class="link clip" href={hrefOf(note.task.key)} data-row>{note.task.id} {note.task.title}</a>
          </Entry>
        </div>
      {/if}
    {/snippet}
  </VirtualList>
{:else}
  <Notice title="No notes yet"><p>Pick a subtask under Tasks, and append the first.</p></Notice>
{/if}

<style>
  div {
    max-width: 920px;
    padding: 14px var(--gutter) 2px;
  }
</style>
