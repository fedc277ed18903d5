<script lang="ts">
  import type { Snippet } from "svelte";

  import { attempt } from "../shell/toasts.svelte";
  import Modal from "./Modal.svelte";

  interface Props {
    open: boolean;
    title: string;
    /** Makes it a question. The way out has the focus. */
    confirm?: { yes: string; no: string; deletes?: boolean; run: () => Promise<unknown> };
    children: Snippet;
  }

  let { open = $bindable(), title, confirm, children }: Props = $props();

  let modal: Modal | undefined = $state();

  export function close(): void {
    modal?.close();
  }

  function agree(): void {
    if (confirm) attempt(confirm.run);
    modal?.close();
  }
</script>

{#if open}
  <Modal bind:this={modal} label={title} onclose={() => (open = false)}>
    <div class="body">
      <h2>{title}</h2>
      {@render children()}
      {#if confirm}
        <div class="row">
          <!-- svelte-ignore a11y_autofocus -->
          <button class="button" autofocus onclick={() => modal?.close()}>{confirm.no}</button>
          <button class={["button primary", { deletes: confirm.deletes }]} onclick={agree}>
            {confirm.yes}
          </button>
        </div>
      {/if}
    </div>
  </Modal>
{/if}

<style>
  .body {
    display: grid;
    gap: 12px;
    padding: 18px 20px 20px;
  }

  .button.deletes,
  .button.deletes:hover:enabled {
    background: var(--red);
  }
</style>
