<!-- @component A card over the whole window, which Esc or a press outside it closes. The rest of a double click that opened it does not. -->
<script lang="ts">
  import X from "@lucide/svelte/icons/x";
  import type { Snippet } from "svelte";

  interface Props {
    label: string;
    /** Keeps its top still while its height changes. */
    isHigh?: boolean;
    /** Has no Close button, since a field fills its top. */
    isBare?: boolean;
    onclose: () => void;
    children: Snippet;
  }

  let { label, isHigh = false, isBare = false, onclose, children }: Props = $props();

  let dialog: HTMLDialogElement | undefined = $state();

  let isClosed = false;

  /**
   * Unlike taking it off the page, this gives the focus back. The owner hears of it at once, since the browser's
   * own event can come after a key that should open it again.
   */
  export function close(): void {
    if (isClosed) return;
    isClosed = true;
    dialog?.close();
    onclose();
  }
</script>

<dialog
  bind:this={dialog}
  class={["card", { high: isHigh }]}
  aria-label={label}
  oncancel={close}
  onclose={close}
  onmousedown={(event) => event.target === event.currentTarget && event.detail < 2 && close()}
  {@attach (element) => element.showModal()}
>
  {@render children()}
  {#if !isBare}
    <button class="quiet-button close" aria-label="Close" onclick={close}><X size={16} /></button>
  {/if}
</dialog>

<style>
  dialog {
    min-width: min(480px, 92vw);
    padding: 0;
    outline: none;
    color: var(--text);
    text-align: left;
    border-color: var(--line-strong);
    box-shadow: var(--shadow);
  }

  dialog::backdrop {
    background: rgb(0 0 0 / 40%);
  }

  .close {
    position: absolute;
    top: 14px;
    right: 12px;
  }

  dialog :global(h2) {
    padding-right: 24px;
    font-size: 15px;
    font-weight: 600;
  }

  .high {
    width: min(760px, 92vw);
    margin-top: 9vh;
  }
</style>
