<script lang="ts">
  import type { SvelteSet } from "svelte/reactivity";

  import { KIND_NAMES, type Message, type SessionDetail } from "../../api/bindings";
  import Code from "../../components/Code.svelte";
  import Markdown from "../../components/Markdown.svelte";
  import Picture from "../../components/Picture.svelte";
  import Typed from "../../components/Typed.svelte";
  import { clockTime, fullTime, messageRange } from "../../lib/format";
  import { sessionHref } from "../../lib/route.svelte";
  import Fold from "./Fold.svelte";
  import ToolCallView from "./ToolCallView.svelte";

  interface Props {
    session: SessionDetail;
    message: Message;
    unfolded: SvelteSet<string>;
    excerpt: boolean;
    marked: boolean;
  }

  let { session, message, unfolded, excerpt, marked }: Props = $props();

  const subtask = $derived(session.subtasks[message.subtaskIndex]);
  const isPrompt = $derived(message.role === "user");
  const number = $derived(message.index ?? "·");
  const origin = $derived(
    message.index === null
      ? "From the agent's log, and not in the API history"
      : `Message ${message.index} of the API history`,
  );

  function fold(at: number): { open: boolean; ontoggle: () => void } {
    const key = `${message.position}/${at}`;
    return { open: unfolded.has(key), ontoggle: () => unfolded.delete(key) || unfolded.add(key) };
  }
</script>

<article class={{ marked, prompt: isPrompt }} data-kind={subtask?.kind} data-row tabindex="-1">
  <div class="gutter mono muted">
    {#if excerpt}
      <a
        class="link"
        href={sessionHref(session.id, "messages", { at: message.position })}
        title="Show in Messages"
      >
        {number}
      </a>
    {:else}
      <span title={origin}>{number}</span>
    {/if}
    {#if message.timestamp}<time title={fullTime(message.timestamp)}>
        {clockTime(message.timestamp)}
      </time>{/if}
  </div>
  <div class="blocks grow">
    {#if isPrompt && subtask}
      <h2 class="row">
        <span class="kind">#{subtask.subtaskIndex} {KIND_NAMES[subtask.kind]}</span>
        <span class="mono muted">{messageRange(subtask)}</span>
      </h2>
    {/if}
    {#each message.blocks as block, at (at)}
      {#if block.type === "prompt"}
        <div class="words">
          <Typed text={block.text.trim() === "" ? "(no text)" : block.text} lines={20} />
        </div>
      {:else if block.type === "text" || (block.type === "thinking" && excerpt)}
        <div><Markdown text={block.text} /></div>
      {:else if block.type === "thinking"}
        <Fold label="Thinking" preview={block.text} {...fold(at)}>
          <div class="muted"><Markdown text={block.text} /></div>
        </Fold>
      {:else if block.type === "context"}
        <Fold label={block.label} preview={block.text} {...fold(at)}><Code text={block.text} /></Fold>
      {:else if block.type === "image"}
        <Picture url={block.url} />
      {:else if block.type === "error"}
        <div class="bad"><Code text={block.text} /></div>
      {:else}
        <ToolCallView call={block.call} compact={excerpt} {...fold(at)} />
      {/if}
    {/each}
  </div>
</article>

<style>
  article {
    display: flex;
    gap: 12px;
    padding: 7px var(--gutter) 7px calc(var(--gutter) - 2px);
    border-left: 2px solid transparent;
  }

  article:focus-visible,
  :global([data-by-key]) article:focus {
    background: var(--panel);
    outline: 1px solid var(--line-strong);
    outline-offset: -1px;
  }

  .marked {
    border-left-color: var(--kind);
  }

  .gutter {
    display: flex;
    flex: none;
    justify-content: space-between;
    width: 72px;
    padding-top: 3px;
    font-size: 11px;
  }

  .blocks {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 6px;
    max-width: 980px;
  }

  .prompt {
    padding-top: 14px;
  }

  .prompt .gutter {
    padding-top: 11px;
  }

  .prompt .blocks {
    gap: 4px;
    padding: 9px 12px 10px;
    border: 1px solid color-mix(in srgb, var(--kind) 35%, transparent);
    border-radius: 8px;
    background: color-mix(in srgb, var(--kind) 7%, var(--bg));
  }

  h2 {
    font-size: 12px;
    font-weight: 400;
  }

  .kind {
    color: var(--kind);
    font-weight: 600;
  }

  .words {
    font-size: 13.5px;
  }
</style>
