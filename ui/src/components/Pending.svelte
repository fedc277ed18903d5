<!-- @component Stands in for something that is still loading, or that failed to. -->
<script lang="ts">
  import type { ApiError } from "../api/bindings";
  import Notice from "./Notice.svelte";

  let { error, retry }: { error?: ApiError; retry?: () => void } = $props();
</script>

{#if error}
  <Notice title={error.code === "NOT_FOUND" ? "Not found" : "This could not be loaded"}>
    <p role="alert">{error.message}</p>
    {#if retry}<button class="button" onclick={retry}>Try again</button>{/if}
  </Notice>
{:else}
  <p class="loading muted" role="status">Loading…</p>
{/if}

<style>
  /* Most loads are over before this shows, so nothing flashes. */
  .loading {
    margin: auto;
    animation: appear 0.2s 0.25s both;
  }

  @keyframes appear {
    from {
      opacity: 0;
    }
  }
</style>
