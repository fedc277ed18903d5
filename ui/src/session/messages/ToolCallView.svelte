<script lang="ts">
  import ChevronDown from "@lucide/svelte/icons/chevron-down";
  import ChevronRight from "@lucide/svelte/icons/chevron-right";
  import type { Snippet } from "svelte";

  import type { ToolCall } from "../../api/bindings";
  import Code from "../../components/Code.svelte";
  import Diff from "../../components/Diff.svelte";
  import LineCounts from "../../components/LineCounts.svelte";
  import Markdown from "../../components/Markdown.svelte";
  import Picture from "../../components/Picture.svelte";
  import Typed from "../../components/Typed.svelte";
  import { languageOf } from "../../lib/highlight";

  interface Props {
    call: ToolCall;
    /** Even its diffs and its words wait until it is opened. */
    compact: boolean;
    open: boolean;
    ontoggle: () => void;
    /** Buttons, beside its heading. */
    children: Snippet;
  }

  let { call, compact, open, ontoggle, children }: Props = $props();

  const showsWork = $derived(open || !(compact || call.failed));

  const edits = $derived(call.edits.filter((edit) => edit.diff !== ""));
  const linesWith = (sign: RegExp): number =>
    edits.reduce((sum, edit) => sum + (edit.diff.match(sign)?.length ?? 0), 0);

  function language(name: string, value: string): string {
    if (name === "command") return "bash";
    return /^(\{\s*"|\[\s*["{])/.test(value) ? "json" : "";
  }

  const resultLanguage = $derived.by(() => {
    const [file, ...others] = call.filesRead;
    return file !== undefined && others.length === 0 && !call.failed
      ? languageOf(file)
      : language("", call.result ?? "");
  });
</script>

<div class="call card rows" data-tool={call.name}>
  <div class="top row">
    <button class="head row grow" aria-expanded={open} onclick={ontoggle}>
      <span class="row muted">
        {#if open}<ChevronDown size={14} />{:else}<ChevronRight size={14} />{/if}
      </span>
      <span class="name mono">{call.name}</span>
      <span class="grow clip mono muted">
        {showsWork || call.speech === null ? call.summary : call.speech.slice(0, 200)}
      </span>
      {#if call.failed}
        <span class="failed mono bad">✕ failed</span>
      {:else if call.commandFailed}
        <span class="failed mono bad" title="Its exit code was hidden, and its output shows a failure">
          ✕ failed
        </span>
      {:else}
        <LineCounts added={linesWith(/^\+/gm)} removed={linesWith(/^-/gm)} />
      {/if}
    </button>{@render children()}
  </div>
  {#if call.speech !== null && showsWork}<div class="speech"><Markdown text={call.speech} /></div>{/if}
  {#if call.answer !== null && (open || !compact)}
    <div class="speech">
      <p class="heading">Your answer</p>
      <Typed text={call.answer} lines={8} />
    </div>
  {/if}
  {#each showsWork ? edits : [] as edit, at (at)}
    <div class="part">
      {#if edits.length > 1}<p class="label path muted">{edit.path}</p>{/if}
      <Diff {edit} />
    </div>
  {/each}
  {#if open}
    {#each call.input as { name, value } (name)}
      <div class="part">
        <p class="label heading">{name}</p>
        <Code text={value} language={language(name, value)} />
      </div>
    {/each}
    <div class="part">
      <p class="label heading">Result</p>
      {#if call.result}
        <Code text={call.result} language={resultLanguage} />
      {:else if call.images.length === 0}
        <p class="label muted">None on record.</p>
      {/if}
      {#each call.images as url, at (at)}<div class="label"><Picture {url} /></div>{/each}
    </div>
  {/if}
</div>

<style>
  .call {
    overflow: hidden;
    border-radius: 6px;
  }

  .top {
    gap: 0;
  }

  .top > :global(.button) {
    margin-right: 2px;
  }

  .head {
    height: 28px;
    padding: 0 10px 0 6px;
  }

  .head:hover {
    background: var(--hover);
  }

  .name {
    font-weight: 600;
  }

  .failed {
    white-space: nowrap;
  }

  .speech {
    padding: 10px 12px;
  }

  .part {
    --inset: 12px;

    padding: 6px 0;
  }

  .label {
    padding: 0 var(--inset) 2px;
  }
</style>
