<script lang="ts">
  import type { TaskStats } from "../api/bindings";
  import StateIcon from "../board/StateIcon.svelte";
  import type { State } from "../board/tasks";

  let { stats }: { stats: TaskStats } = $props();

  const badges: [State, number, string][] = $derived([
    ["running", stats.inProgress, "active"],
    ["available", stats.pending, "pending"],
    ["blocked", stats.blocked, "blocked"],
  ]);
</script>

{#each badges.filter(([, count]) => count > 0) as [state, count, word] (state)}
  <span class="chip" data-state={state}><StateIcon {state} />{count} {word}</span>
{/each}

<style>
  .chip {
    color: var(--state);
  }
</style>
