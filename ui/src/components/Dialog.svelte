<script lang="ts">
  import X from "@lucide/svelte/icons/x";
  import type { Snippet } from "svelte";

  import { attempt } from "../shell/toasts.svelte";

  interface Props {
    open: boolean;
    title: string;
    /** Makes it a question. The way out comes first, and so has the focus. */
    confirm?: { yes: string; no: string; run: () => Promise<unknown> };
    children: Snippet;
  }

  let { open = $bindable(), title, confirm, children }: Props = $props();

  function agree(): void {
    if (confirm) attempt(confirm.run);
    open = false;
  }
</script>

{#if open}
  <dialog
    class="card"
    aria-label={title}
    onclose={() => (open = false)}
    onmousedown={(event) => event.target === event.currentTarget && event.currentTarget.close()}
    {@attach (dialog) => dialog.showModal()}
  >
    <div class="body">
      <h2>{title}</h2>
      {@render children()}
      {#if confirm}
        <div class="row">
          <button class="button" onclick={() => (open = false)}>{confirm.no}</button>
          <button class="button primary" onclick={agree}>{confirm.yes}</button>
        </div>
      {/if}
      <form method="dialog"><button class="muted" aria-label="Close"><X size={16} /></button></form>
    </div>
  </dialog>
{/if}

<style>
  dialog {
    min-width: 480px;
    padding: 0;
    color: var(--text);
    text-align: left;
    box-shadow: var(--shadow);
  }

  dialog::backdrop {
    background: rgb(0 0 0 / 40%);
  }

  .body {
    display: grid;
    gap: 12px;
    padding: 18px 20px 20px;
  }

  h2 {
    font-size: 15px;
    font-weight: 600;
  }

  form {
    position: absolute;
    top: 20px;
    right: 18px;
  }
</style>
