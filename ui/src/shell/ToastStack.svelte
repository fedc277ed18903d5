<script lang="ts">
  import TriangleAlert from "@lucide/svelte/icons/triangle-alert";
  import X from "@lucide/svelte/icons/x";
  import { untrack } from "svelte";

  import { connection } from "../api/changes.svelte";
  import { NO_SERVER } from "../api/transport";
  import ErrorText from "../components/ErrorText.svelte";
  import { toasts } from "./toasts.svelte";

  $effect(() => {
    if (!connection.lost) untrack(() => (toasts.all = toasts.all.filter(({ text }) => text !== NO_SERVER)));
  });

  /** An error stays until it is dismissed, so Esc goes to it before it goes back a step. */
  function dismissError(event: KeyboardEvent): void {
    const error = toasts.all.find((toast) => toast.isError);
    if (event.key !== "Escape" || !error || document.querySelector("dialog[open]")) return;
    event.preventDefault();
    toasts.dismiss(error);
  }
</script>

<svelte:window onkeydowncapture={dismissError} />

<div class="toasts">
  {#each toasts.all as toast (toast)}
    <div class="toast card" role={toast.isError ? "alert" : "status"}>
      {#if toast.isError}<span class="icon bad"><TriangleAlert size={15} /></span>{/if}
      <p class="grow"><ErrorText text={toast.text} /></p>
      {#if toast.undo}<button class="link" title="Undo (u)" onclick={() => toasts.undo(toast)}>
          Undo
        </button>{/if}
      {#if toast.offer}
        <button class="link" onclick={() => (toast.offer?.run(), toasts.dismiss(toast))}>
          {toast.offer.label}
        </button>
      {/if}
      <button class="icon muted" aria-label="Dismiss" onclick={() => toasts.dismiss(toast)}>
        <X size={15} />
      </button>
    </div>
  {/each}
</div>

<style>
  .toasts {
    position: fixed;
    z-index: 5;
    /* On the left, since forms and rows have their buttons on the right. */
    left: calc(var(--sidebar) + 18px);
    bottom: 42px;
    display: grid;
    justify-items: start;
    gap: 8px;
    max-width: min(460px, 100vw - var(--sidebar) - 36px);
  }

  /* Here a form takes the bottom of the window. */
  @media (width < 900px) {
    :global(body:has(textarea:focus)) .toasts {
      top: 12px;
      bottom: auto;
    }
  }

  .toast {
    display: flex;
    align-items: start;
    gap: 10px;
    padding: 10px 12px;
    border-color: var(--line-strong);
    box-shadow: var(--shadow);
    overflow-wrap: anywhere;
  }

  .icon {
    display: flex;
    padding-top: 2px;
  }
</style>
