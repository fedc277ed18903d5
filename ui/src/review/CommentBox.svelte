<script lang="ts">
  import X from "@lucide/svelte/icons/x";

  import type { Comment } from "../api/bindings";
  import type { Comments } from "./comments.svelte";
  import { keyOf } from "./rows";

  interface Props {
    comment: Comment;
    comments: Comments;
    /** Its line is not in this diff, so it says which that was. */
    isAdrift?: boolean;
  }

  let { comment, comments, isAdrift = false }: Props = $props();

  const key = $derived(keyOf(comment));
  const place = $derived(`${comment.path}${comment.line > 0 ? `:${comment.line}` : ""}`);

  function onkeydown(event: KeyboardEvent & { currentTarget: HTMLElement }): void {
    if (event.key !== "Escape" && !(event.key === "Enter" && (event.ctrlKey || event.metaKey))) return;
    event.preventDefault();
    event.currentTarget.closest("[role=listitem]")?.querySelector<HTMLElement>("[data-row]")?.focus();
  }

  function onblur(): void {
    if (comments.opening === key) comments.opening = undefined;
    comments.leave(key);
  }
</script>

<div class="comment card">
  {#if isAdrift}
    <p class="muted clip" title="This line is not in the diff as it is now">
      On <span class="mono">{place}</span>: <span class="mono">{comment.code.slice(1).trim()}</span>
    </p>
  {/if}
  <textarea
    aria-label="Comment on {place}"
    placeholder="What should change here? It is saved as you type."
    rows={Math.min(12, Math.max(2, comment.text.split("\n").length))}
    value={comment.text}
    oninput={(event) => comments.type({ ...comment, text: event.currentTarget.value })}
    {onkeydown}
    {onblur}
    {@attach (box) => void (comments.opening === key && box.focus())}></textarea>
  {#if comment.text}
    <button
      class="quiet-button"
      aria-label="Remove the comment"
      title="Remove the comment"
      onclick={() => comments.remove([comment])}
    >
      <X size={14} />
    </button>
  {/if}
</div>

<style>
  .comment {
    position: relative;
    max-width: 720px;
    margin: 6px 12px;
    border-color: var(--line-strong);
  }

  p {
    padding: 6px 36px 0 10px;
    font-size: 12px;
  }

  textarea {
    display: block;
    width: 100%;
    padding: 7px 36px 7px 10px;
    border: 0;
    border-radius: 8px;
    background: none;
    color: inherit;
    font: inherit;
    resize: none;
  }

  button {
    position: absolute;
    top: 3px;
    right: 3px;
  }
</style>
