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
  <span class="chip" data-state={state} title="{count} {word}">
    <StateIcon {state} />{count} <span class="word">{word}</span>
  </span>
{/each}

<style>
  .chip {
    color: var(--state);
  }

  /* The title beside them needs the room more. */
  @media (width < 1100px) {
    .word {
      position: absolute;
      clip-path: inset(50%);
    }
  }
</style>
