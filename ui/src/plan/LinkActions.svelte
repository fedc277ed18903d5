<!-- @component Finishes a task with its session's result, or removes the link between them. -->
<script lang="ts">
  import Unlink from "@lucide/svelte/icons/unlink";

  import { commands, type TaskLink } from "../api/bindings";
  import { handsOnFocus } from "../lib/focus.svelte";
  import { standingOf } from "../lib/overview";
  import { isLive } from "../now/states";
  import { attempt } from "../shell/toasts.svelte";
  import { removeLink, targetOfLink, tellOfWrite } from "./work";

  /** `status` is that of the task in the session's own worktree, which is the one that is written to. */
  let { link, status }: { link: TaskLink; status: string | null } = $props();

  const keepsStatus = $derived(["done", "blocked", "deferred", "cancelled"].includes(status ?? ""));

  let isWriting = $state(false);

  const hasEnded = $derived(!isLive(standingOf(link.sessionId)?.state ?? "idle"));

  async function finish(): Promise<void> {
    isWriting = true;
    const written = await commands
      .finishTask(link.sessionId, targetOfLink(link))
      .finally(() => (isWriting = false));
    tellOfWrite(written, keepsStatus ? "Logged the result" : "Logged the result, and ");
    await commands.markSeen(link.sessionId);
  }
</script>

{#if link.removed}
  <button class="link" onclick={() => removeLink(link, false)}>Link again</button>
{:else}
  {#if hasEnded && !link.isLogged}
    <button
      class="button small"
      disabled={isWriting}
      title="Appends the session's last answer as a note, in {link.project}"
      onclick={() => attempt(finish)}
      {@attach handsOnFocus}
    >
      {keepsStatus ? "Log result" : "Log result and mark done"}
    </button>
  {/if}
  <button
    class="quiet-button"
    aria-label="Remove the link"
    title="Remove the link, if this session is not on this task"
    onclick={() => removeLink(link, true)}
  >
    <Unlink size={13} />
  </button>
{/if}
