<script lang="ts" module>
  const revealed = new WeakSet<object>();
</script>

<script lang="ts">
  import { untrack } from "svelte";
  import type { SvelteSet } from "svelte/reactivity";

  import { KIND_NAMES, type Message, type SessionDetail } from "../../api/bindings";
  import Code from "../../components/Code.svelte";
  import Markdown from "../../components/Markdown.svelte";
  import Picture from "../../components/Picture.svelte";
  import Typed from "../../components/Typed.svelte";
  import { clockTime, fullTime, messageRange } from "../../lib/format";
  import { sessionHref } from "../../lib/route.svelte";
  import { provideSought, rangesIn, type Sought } from "../../lib/sought";
  import FixButton from "../../review/FixButton.svelte";
  import Fold from "./Fold.svelte";
  import ToolCallView from "./ToolCallView.svelte";

  interface Props {
    session: SessionDetail;
    message: Message;
    unfolded: SvelteSet<string>;
    excerpt: boolean;
    marked: boolean;
    /** Empty unless a search led to this message. */
    sought: Sought;
    /** Scrolls the list by so many pixels. */
    onreveal: (pixels: number) => void;
  }

  let { session, message, unfolded, excerpt, marked, sought, onreveal }: Props = $props();

  /** The list measures its rows for a moment after it has scrolled to one. */
  const SETTLING_MS = [0, 120, 400];

  provideSought(() => sought);
  $effect(() => {
    if (sought.length > 0)
      untrack(() => message.blocks.forEach((_, at) => unfolded.add(`${message.position}/${at}`)));
  });

  function markSought(blocks: HTMLElement): (() => void) | undefined {
    if (sought.length === 0) return undefined;
    const mark = (): void => {
      const ranges = rangesIn(blocks, sought);
      CSS.highlights?.set("sought", new Highlight(...ranges));
      const [found, frame] = [
        ranges[0]?.getBoundingClientRect(),
        blocks.closest("[role=list]")?.getBoundingClientRect(),
      ];
      const isHidden = found && frame && (found.top < frame.top || found.top > frame.bottom - 60);
      if (isHidden && !revealed.has(sought)) onreveal(found.top - frame.top - frame.height / 3);
    };
    const timers = SETTLING_MS.map((delay) => setTimeout(mark, delay));
    // After that, scrolling back to the message must not move the list again.
    timers.push(setTimeout(() => revealed.add(sought), 500));
    return () => {
      timers.forEach(clearTimeout);
      CSS.highlights?.delete("sought");
    };
  }

  const subtask = $derived(session.subtasks[message.subtaskIndex]);
  const isPrompt = $derived(message.role === "user");
  const number = $derived(message.index ?? "·");
  const origin = $derived(
    message.index === null ? "Not in the API history" : `Message ${message.index} of the API history`,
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
  <div class="blocks grow" {@attach markSought}>
    {#if isPrompt && subtask}
      <h2 class="row">
        <span class="kind">#{subtask.subtaskIndex} {KIND_NAMES[subtask.kind]}</span>
        <span class="mono muted">{subtask.outcome === "undone" ? "undone" : messageRange(subtask)}</span>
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
        <ToolCallView call={block.call} compact={excerpt} {...fold(at)}>
          {#if block.call.commandFailed}<FixButton id={session.id} message={message.position} />{/if}
        </ToolCallView>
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
