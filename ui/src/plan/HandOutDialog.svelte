<!-- @component Shows the prompt for a task, to be copied to an agent. -->
<script lang="ts">
  import { untrack } from "svelte";

  import { commands, type NoteTarget } from "../api/bindings";
  import { touchesPlan } from "../api/changes.svelte";
  import Modal from "../components/Modal.svelte";
  import Pending from "../components/Pending.svelte";
  import { Live } from "../lib/live.svelte";
  import { copy } from "../shell/actions.svelte";
  import { attempt } from "../shell/toasts.svelte";
  import { tellOfWrite } from "./work";

  interface Props {
    target: NoteTarget;
    /** The prompt for this task has been copied. */
    ontaken?: (task: NoteTarget) => void;
    onclose: () => void;
  }

  let { target, ontaken, onclose }: Props = $props();

  let chosen = $state.raw(untrack(() => target));
  let modal: Modal | undefined = $state();

  const handed = new Live(
    () => commands.handOutShown(chosen, false),
    (change) => touchesPlan(change, target.project),
  );
  const shown = $derived(handed.value?.id === chosen.id && !handed.error ? handed.value : undefined);

  function choose(id: string, title: string): void {
    chosen = { ...target, id, title, namesake: null };
    handed.reload();
  }

  /** A webview lets the clipboard be written only during the click, so that comes first. */
  function take(prompt: string, shouldClaim: boolean): void {
    const task = chosen;
    if (shouldClaim)
      attempt(async () => {
        await navigator.clipboard.writeText(prompt);
        tellOfWrite(await commands.handOutShown(task, true), "Copied the prompt, to paste to an agent. ");
      });
    else copy(prompt, `the prompt for ${task.id}. Paste it to an agent.`);
    modal?.close();
    ontaken?.(task);
  }
</script>

<Modal bind:this={modal} label="Hand out {chosen.id}" isHigh {onclose}>
  <div class="dialog-body">
    <h2>Hand out <span class="mono muted">{chosen.id}</span> {chosen.title}</h2>
    {#if shown}
      {const { prompt, tasksPath, others, canClaim, claimStep, waitsFor } = $derived(shown)}
      {#if waitsFor.length > 0}<p class="bad">It waits for {waitsFor.join(", ")}, which is not done.</p>{/if}
      <!-- svelte-ignore a11y_no_noninteractive_tabindex (so that keys can scroll it) -->
      <pre class="card" role="group" aria-label="Prompt" tabindex="0">{prompt}</pre>
      <div class="row wrap">
        {#if canClaim}
          <button
            class="button primary"
            onclick={() => take(prompt.replace(claimStep ?? "", ""), true)}
            {@attach (button) => button.focus()}
          >
            Copy and set in progress
          </button>
        {/if}
        <button class="button" onclick={() => take(prompt, false)}>{canClaim ? "Only copy" : "Copy"}</button>
      </div>
      <p class="muted">
        {#if canClaim}The status is written to <span class="path">{tasksPath}</span>
        {:else}It is under way or finished, here or in another worktree, so its status stays.{/if}
      </p>
      {#if others.length > 0}
        <p class="row wrap muted">
          Free to run beside it:
          {#each others as { id, title } (id)}<button class="chip" {title} onclick={() => choose(id, title)}>
              <span class="clip">{id} {title}</span>
            </button>{/each}
        </p>
      {/if}
    {:else}
      <Pending error={handed.error} retry={handed.reload} />
    {/if}
  </div>
</Modal>

<style>
  .chip {
    max-width: 180px;
  }

  pre {
    height: 46vh;
    padding: 10px 12px;
    overflow-y: auto;
    white-space: pre-wrap;
  }
</style>
