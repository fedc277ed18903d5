<script lang="ts">
  import X from "@lucide/svelte/icons/x";
  import type { Snippet } from "svelte";

  let { open = $bindable(), title, children }: { open: boolean; title: string; children: Snippet } = $props();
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
