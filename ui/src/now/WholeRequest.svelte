<!-- @component A button that shows all of what a session waits to be allowed or answered. -->
<script lang="ts">
  import TextSearch from "@lucide/svelte/icons/text-search";

  import type { SessionState } from "../api/bindings";
  import { handsOnFocus } from "../lib/focus.svelte";
  import { dialogs } from "../shell/actions.svelte";

  /** A list passes the focus on to its next row by itself. */
  let { session, isInRow = true }: { session: SessionState; isInRow?: boolean } = $props();

  function show(): void {
    dialogs.request = session;
  }
</script>

{#if session.answerable}
  <button
    class="button small"
    title="Read the whole request, and answer it (a)"
    onclick={show}
    data-request
    {@attach isInRow ? undefined : handsOnFocus}
  >
    Answer…
  </button>
{:else if session.request}
  <button
    class="quiet-button"
    aria-label="Read the whole request"
    title="Read the whole request (a)"
    onclick={show}
    data-request
  >
    <TextSearch size={14} />
  </button>
{/if}

<style>
  .small {
    margin: 0 4px;
  }
</style>
