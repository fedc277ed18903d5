<!-- @component A card over the whole window, which Esc or a press outside it closes. The rest of a double click that opened it does not. -->
<script lang="ts">
  import type { Snippet } from "svelte";

  interface Props {
    label: string;
    /** Keeps its top still while its height changes. */
    isHigh?: boolean;
    onclose: () => void;
    children: Snippet;
  }

  let { label, isHigh = false, onclose, children }: Props = $props();

  let dialog: HTMLDialogElement | undefined = $state();

  /** Unlike taking it off the page, this gives the focus back. */
  export function close(): void {
    dialog?.close();
  }
</script>

<dialog
  bind:this={dialog}
  class={["card", { high: isHigh }]}
  aria-label={label}
  {onclose}
  onmousedown={(event) => event.target === event.currentTarget && event.detail < 2 && close()}
  {@attach (element) => element.showModal()}
>
  {@render children()}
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

  .high {
    width: min(760px, 92vw);
    margin-top: 9vh;
  }
</style>
