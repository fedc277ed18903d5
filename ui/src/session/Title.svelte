<!-- @component A session's title, which the person can change. -->
<script lang="ts">
  import Pencil from "@lucide/svelte/icons/pencil";
  import { tick } from "svelte";

  import { commands, type SessionDetail } from "../api/bindings";
  import { useKeys } from "../lib/keys.svelte";
  import { attempt } from "../shell/toasts.svelte";

  let { session }: { session: SessionDetail } = $props();

  /** What is being typed. It is apart from the title, so that a live update leaves it alone. */
  let typed: string | undefined = $state();
  let button: HTMLButtonElement | undefined = $state();

  function begin(): void {
    typed = session.title;
  }

  function end(shouldSave: boolean): void {
    const title = typed;
    typed = undefined;
    if (shouldSave && title !== undefined && title !== session.title)
      attempt(() => commands.renameSession(session.id, title));
  }

  async function onkeydown(event: KeyboardEvent): Promise<void> {
    if (event.isComposing || (event.key !== "Enter" && event.key !== "Escape")) return;
    event.preventDefault();
    event.stopPropagation();
    end(event.key === "Enter");
    await tick();
    button?.focus();
  }

  useKeys({ F2: begin });
</script>

{#if typed === undefined}
  <h1 class="clip" title={session.title}>{session.title}</h1>
  <button bind:this={button} class="quiet-button" aria-label="Rename" title="Rename (F2)" onclick={begin}>
    <Pencil size={13} />
  </button>
{:else}
  <input
    class="field"
    aria-label="Title"
    placeholder="Leave it empty for the session's own title"
    maxlength="200"
    bind:value={typed}
    {onkeydown}
    onblur={() => end(true)}
    {@attach (input) => {
      input.focus();
      input.select();
    }}
  />
{/if}

<style>
  input {
    flex: 20 1 0;
    min-width: 0;
  }

  button {
    flex: none;
  }
</style>
