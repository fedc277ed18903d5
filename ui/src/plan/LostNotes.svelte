<script lang="ts">
  import { commands, type Note } from "../api/bindings";
  import { counted } from "../lib/format";
  import { attempt, toasts } from "../shell/toasts.svelte";

  let { notes }: { notes: Note[] } = $props();

  function restore({ id }: Note): void {
    attempt(async () => {
      const { restored, note } = await commands.restoreNote(id, null);
      toasts.notice(restored ? `Restored the note on ${note.subtaskId}.` : "That note is back already.");
    });
  }
</script>

{#if notes.length > 0}
  <section aria-label="Erased notes">
    <p role="status">
      <strong class="bad">Another program erased {counted(notes.length, "note")}.</strong>
      <span class="muted">If you only switched branch, leave {notes.length > 1 ? "them" : "it"} be.</span>
    </p>
    {#each notes.toReversed() as note (note.id)}
      <div class="row">
        <span class="mono muted">{note.tag} {note.subtaskId}</span>
        <span class="grow clip" title={note.text}>{note.text}</span>
        <button class="button small" onclick={() => restore(note)}>Restore</button>
        <button class="button small" onclick={() => attempt(() => commands.dismissNote(note.id))}>
          Dismiss
        </button>
      </div>
    {/each}
  </section>
{/if}

<style>
  section {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 5px;
    max-height: 26vh;
    padding: 8px 10px;
    overflow-y: auto;
    border-radius: 6px;
    background: color-mix(in srgb, var(--red) 8%, transparent);
  }

  strong {
    font-weight: 550;
  }
</style>
