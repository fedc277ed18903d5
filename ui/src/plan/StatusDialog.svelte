<!-- @component Chooses a task's status. The focus follows a change from outside, so that Enter never undoes one. -->
<script lang="ts">
  import { type NoteTarget, PLAN_STATUSES } from "../api/bindings";
  import Modal from "../components/Modal.svelte";
  import { setStatus } from "./work";

  interface Props {
    target: NoteTarget;
    current: string;
    file: string;
    onclose: () => void;
  }

  let { target, current, file, onclose }: Props = $props();

  let modal: Modal | undefined = $state();

  function choose(status: string | undefined): void {
    if (status === undefined) return;
    setStatus(target, status);
    modal?.close();
  }
</script>

<svelte:window
  onkeydown={(event) => {
    if (!/^[1-9]$/.test(event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
    // The same keys choose a tab once the dialog has closed.
    event.preventDefault();
    choose(PLAN_STATUSES[Number(event.key) - 1]);
  }}
/>

<Modal bind:this={modal} label="Status of {target.id}" {onclose}>
  <div class="body">
    <h2><span class="mono muted">{target.id}</span> {target.title}</h2>
    <div class="card rows">
      {#each PLAN_STATUSES as status, at (status)}
        <!-- svelte-ignore a11y_autofocus -->
        <button
          class="row"
          autofocus={status === current}
          {@attach (button) => {
            if (status === current) button.focus();
          }}
          aria-current={status === current || undefined}
          onclick={() => choose(status)}
        >
          <span class="grow">{status}</span>
          {#if status === current}<span class="muted">now</span>{/if}
          <kbd aria-hidden="true">{at + 1}</kbd>
        </button>
      {/each}
    </div>
    <p class="muted">It is written to <span class="path">{file}</span></p>
  </div>
</Modal>

<style>
  .body {
    display: grid;
    gap: 12px;
    max-width: 480px;
    padding: 18px 20px;
    overflow-wrap: anywhere;
  }

  button {
    width: 100%;
    padding: 7px 12px;
    text-align: left;
  }

  button:hover,
  button[aria-current] {
    background: var(--hover);
  }
</style>
