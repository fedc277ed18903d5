<!-- @component A button that shows all of what a session waits to be allowed or answered. -->
<script lang="ts">
  import TextSearch from "@lucide/svelte/icons/text-search";

  import type { SessionState } from "../api/bindings";
  import Dialog from "../components/Dialog.svelte";
  import Diff from "../components/Diff.svelte";
  import Markdown from "../components/Markdown.svelte";
  import { counted } from "../lib/format";
  import { withHiddenShown } from "../lib/text";

  let { session }: { session: SessionState } = $props();

  let open = $state(false);

  const request = $derived(session.request);

  const identity = $derived(JSON.stringify(request));

  // Another request must never take the place of the one that is being read.
  $effect(() => {
    void identity;
    open = false;
  });
</script>

{#if request}
  <button
    class="quiet-button"
    aria-label="Read the whole request"
    title="Read the whole request"
    onclick={() => (open = true)}
  >
    <TextSearch size={14} />
  </button>
  <Dialog title="Waiting on {withHiddenShown(request.tool)}" bind:open>
    <p class="about muted">
      {session.title}
      {#if request.folder}<br />in <span class="path">{withHiddenShown(request.folder)}</span>{/if}
    </p>
    <!-- svelte-ignore a11y_no_noninteractive_tabindex (so that keys can scroll it) -->
    <div class="parts card rows" role="group" aria-label="The request" tabindex="0">
      {#if request.speech}<div><Markdown text={request.speech} /></div>{/if}
      {#each request.input as { name, value }, at (at)}
        <div>
          <p class="mono muted">
            {withHiddenShown(name)}{value.includes("\n")
              ? `, ${counted(value.split("\n").length, "line")}`
              : ""}
          </p>
          <pre>{withHiddenShown(value)}</pre>
        </div>
      {/each}
      {#each request.edits as { path, diff }, at (at)}
        <div>
          <p class="path muted">{withHiddenShown(path)}</p>
          <Diff edit={{ path, diff: withHiddenShown(diff) }} lines={2000} />
        </div>
      {/each}
      {#if !request.speech && request.input.length + request.edits.length === 0}<div class="muted">
          It has no arguments.
        </div>{/if}
    </div>
    {#if request.isCut}<p class="bad">
        It is longer than this. Read the rest in the agent's own window.
      </p>{/if}
  </Dialog>
{/if}

<style>
  .about,
  .parts {
    width: min(720px, 100vw - 100px);
    overflow-wrap: anywhere;
  }

  .parts {
    max-height: 60vh;
    overflow: auto;
  }

  .parts > div {
    padding: 8px 12px;
  }

  pre {
    white-space: pre-wrap;
    tab-size: 4;
  }
</style>
