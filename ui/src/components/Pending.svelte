<!-- @component Stands in for something that is still loading, or that failed to. -->
<script lang="ts">
  import type { ApiError } from "../api/bindings";
  import ErrorText from "./ErrorText.svelte";
  import Notice from "./Notice.svelte";

  interface Props {
    error?: ApiError;
    retry?: () => void;
    /** For a screen that has nothing else on it. */
    wayOut?: { name: string; href: string };
  }

  let { error, retry, wayOut }: Props = $props();
</script>

{#if error}
  <Notice title={error.code.endsWith("NOT_FOUND") ? "Not found" : "This could not be loaded"}>
    <p role="alert"><ErrorText text={error.message} /></p>
    <div class="row">
      {#if wayOut}<a class="button" href={wayOut.href}>{wayOut.name}</a>{/if}{#if retry}<button
          class="button"
          onclick={retry}
        >
          Try again
        </button>{/if}
    </div>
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
