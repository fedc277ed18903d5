<script lang="ts">
  import type { Plan } from "../api/bindings";
  import { counted } from "../lib/format";
  import MissingNotes from "./MissingNotes.svelte";

  let { plan }: { plan: Plan } = $props();

  const notes = $derived(plan.lostNotes);
</script>

{#if notes.length > 0}
  <section aria-label="Erased notes">
    <p role="status">
      <strong class="bad">Another program erased {counted(notes.length, "note")}.</strong>
      <span class="muted">If you only switched branch, leave {notes.length > 1 ? "them" : "it"} be.</span>
    </p>
    <MissingNotes {plan} {notes} />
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
