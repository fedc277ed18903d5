<!-- @component What came between a command's failure and its next pass. -->
<script lang="ts">
  import { commands } from "../api/bindings";
  import Code from "../components/Code.svelte";
  import Modal from "../components/Modal.svelte";
  import Pending from "../components/Pending.svelte";
  import { counted, fullTime } from "../lib/format";
  import { Live } from "../lib/live.svelte";
  import { sessionHref } from "../lib/route.svelte";
  import DiffList from "./DiffList.svelte";

  let { id, message, onclose }: { id: string; message: number; onclose: () => void } = $props();

  const fix = new Live(
    () => commands.fix(id, message),
    () => false,
  );
  let modal: Modal | undefined = $state();
</script>

<svelte:window onhashchange={() => modal?.close()} />

<Modal bind:this={modal} label="What fixed it" isHigh {onclose}>
  <div class="dialog-body">
    <h2>What fixed it</h2>
    {#if fix.value}
      {const { failure, pass, files, origins, commands: between } = $derived(fix.value)}
      <details class="card">
        <summary class="clip"><span class="bad">✕</span> <span class="mono">{failure.command}</span></summary>
        <Code text={failure.output} />
      </details>
      {#if pass}
        <p>
          <a
            class="link"
            href={sessionHref(pass.sessionId, "messages", { at: pass.message })}
            title={fullTime(pass.timestamp)}
          >
            {pass.passed ? "It passed" : "It showed no failure"}
          </a>
          {files.length + between.length === 0
            ? "on its next run, with nothing done in between."
            : `after ${[files.length > 0 && `changes to ${counted(files.length, "file")}`, between.length > 0 && counted(between.length, "other command")].filter(Boolean).join(" and ")}.`}
          {#if !pass.passed}<span class="muted">Its exit code is not known.</span>{/if}
        </p>
        {#if between.length > 0}
          <!-- svelte-ignore a11y_no_noninteractive_tabindex (so that keys can scroll it) -->
          <ul class="between mono" aria-label="Commands in between" tabindex="0">
            {#each between as command, at (at)}<li class="clip" title={command}>$ {command}</li>{/each}
          </ul>
        {/if}
        {#if files.length > 0}<div class="diffs card"><DiffList sessionId={id} {files} {origins} /></div>{/if}
      {:else}
        <p>It never passed in this session.</p>
      {/if}
    {:else}
      <Pending error={fix.error} retry={fix.reload} />
    {/if}
  </div>
</Modal>

<style>
  details {
    --inset: 10px;
  }

  summary {
    padding: 6px 10px;
    cursor: pointer;
  }

  .between {
    max-height: 96px;
    overflow-y: auto;
  }

  .diffs {
    display: flex;
    height: 44vh;
    overflow: hidden;
  }
</style>
