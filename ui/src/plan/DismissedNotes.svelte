<script lang="ts">
  import type { Plan } from "../api/bindings";
  import MissingNotes from "./MissingNotes.svelte";

  let { plan }: { plan: Plan } = $props();
</script>

{#if plan.dismissedNotes.length > 0}
  <section aria-label="Dismissed notes">
    <h2 class="heading">Erased and dismissed</h2>
    <MissingNotes {plan} notes={plan.dismissedNotes} />
  </section>
{/if}

<style>
  section {
    display: grid;
    flex: none;
    grid-template-columns: minmax(0, 1fr);
    gap: 5px;
    max-height: 26vh;
    padding: 12px var(--gutter);
    overflow-y: auto;
    border-bottom: 1px solid var(--line);
  }
</style>
