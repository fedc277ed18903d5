<script lang="ts">
  import { onMount, tick } from "svelte";

  import {
    commands,
    type Drafted,
    type LogDraft,
    type NotePreview,
    type NoteTarget,
    type PlanTask,
    type SessionSpot,
  } from "../api/bindings";
  import { asApiError } from "../api/transport";
  import { counted } from "../lib/format";
  import { isMac, useKeys } from "../lib/keys.svelte";
  import { coalesced } from "../lib/live.svelte";
  import { planHref, route } from "../lib/route.svelte";
  import { toasts } from "../shell/toasts.svelte";
  import Drafting from "./Drafting.svelte";

  interface Props {
    target: NoteTarget;
    /** The name under which its text is kept until it is sent. */
    unsentKey: string;
    /** The subtask of a session that is being logged. */
    spot: SessionSpot | undefined;
    rows: PlanTask[];
    hrefOf: (key: string) => string;
    hasDescription: boolean;
  }

  let { target, unsentKey, spot, rows, hrefOf, hasDescription }: Props = $props();

  let field: HTMLTextAreaElement | undefined = $state();
  let text = $state("");
  /** What the person typed, once a model has replaced it. */
  let typed: string | null = $state(null);
  let drafted: Drafted | undefined = $state.raw();
  let log: LogDraft | undefined = $state.raw();
  let preview: NotePreview | undefined = $state.raw();
  let research = $state(false);
  let step: "writing" | "drafting" | "appending" = $state("writing");
  let error = $state("");

  // Read once: by the time that a last save runs, the props may be another task's.
  // svelte-ignore state_referenced_locally
  const key = unsentKey;
  const canSend = $derived(step === "writing" && text.trim() !== "");

  async function showErrors(work: () => Promise<void>): Promise<void> {
    await work().catch((thrown: unknown) => (error = asApiError(thrown).message));
  }

  const keep = coalesced(() =>
    showErrors(async () => {
      await commands.keepUnsentText(key, text);
      preview = await commands.previewNote(text, typed);
    }),
  );

  function setText(value: string): void {
    text = value;
    keep();
  }

  onMount(() => {
    void showErrors(async () => {
      const unsent = await commands.unsentText(key);
      log = spot && (await commands.logDraft(spot, target.project, target.tag));
      if (text === "" && (unsent ?? log)) setText(unsent ?? log?.text ?? "");
      if (log) await tick().then(() => field?.closest("form")?.scrollIntoView({ block: "nearest" }));
    });
  });

  async function append(event: Event): Promise<void> {
    event.preventDefault();
    if (!canSend) return;
    const to = target;
    [step, error] = ["appending", ""];
    await showErrors(async () => {
      await commands.appendNote(to, text, typed, log?.origin ?? null);
      [typed, drafted] = [null, undefined];
      setText("");
      toasts.notice(`Appended to ${to.id}.`);
      if (log && route.params.from)
        route.replace(planHref(to.project, "tasks", { tag: to.tag, task: to.id }));
    });
    step = "writing";
  }

  function endDraft(outcome: Drafted | string): void {
    step = "writing";
    if (typeof outcome === "string") error = outcome;
    else if (outcome.text === "") error = "The model's answer was empty. Your text is unchanged.";
    else {
      [typed, drafted] = [typed ?? text, outcome];
      setText(outcome.text);
    }
    field?.focus();
  }

  function undoDraft(): void {
    const own = typed ?? text;
    [typed, drafted] = [null, undefined];
    setText(own);
  }

  function onkeydown(event: KeyboardEvent): void {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) void append(event);
    if (event.key === "Escape") field?.blur();
  }

  export function focus(): void {
    field?.focus();
  }

  useKeys({ a: focus });
</script>

<form aria-label="Append a note" onsubmit={append}>
  <h3 class="heading">Append a note to {target.id}</h3>
  {#if log}
    <p class="row wrap muted">
      Logging subtask {log.origin.subtaskIndex} of “{log.origin.sessionTitle}”. Pick any task, or a likely
      one:
      {#each rows.filter((row) => log?.suggestions.includes(row.key)) as { key, id, title } (key)}
        <a class="chip" href={hrefOf(key)} {title} aria-current={id === target.id || undefined}>{id}</a>
      {/each}
    </p>
  {/if}
  <div class="box card">
    <textarea
      bind:this={field}
      aria-label="Note"
      placeholder="What did you find, decide or change?"
      rows={Math.min(14, Math.max(3, text.split("\n").length + Math.floor(text.length / 90)))}
      readonly={step !== "writing"}
      value={text}
      oninput={(event) => setText(event.currentTarget.value)}
      {onkeydown}></textarea>
    <div class="row wrap">
      <button
        type="button"
        class="button"
        disabled={!canSend}
        onclick={() => ([step, error] = ["drafting", ""])}
      >
        Draft with AI…
      </button>
      <label class="row grow muted">
        <input type="checkbox" bind:checked={research} disabled={step !== "writing"} /> Research
      </label>
      <button class="button primary" disabled={!canSend}>
        {step === "appending" ? "Appending…" : "Append"} <span class="mono">{isMac ? "⌘" : "Ctrl"} ↵</span>
      </button>
    </div>
  </div>
  {#if error !== ""}<p class="bad" role="alert">{error}</p>{/if}
  {#if drafted}
    <p class="muted">
      Drafted by {drafted.telemetry.modelUsed}, with {counted(drafted.telemetry.totalTokens, "token")}. Edit
      it, or
      <button type="button" class="link" onclick={undoDraft}>go back to your own text</button>.
      {drafted.warnings.join(" ")}
    </p>
  {/if}
  {#if step === "drafting"}
    <Drafting {target} request={text} {research} onend={endDraft} />
  {:else if preview && text.trim() !== ""}
    <h3 class="heading">What changes in tasks.json</h3>
    <div class="preview card mono" role="group" aria-label="What changes">
      <pre class="good">{preview.block.replace(/^/gm, "+ ")}</pre>
      <p class="muted">
        {hasDescription && preview.descriptionSuffix
          ? `description gains${preview.descriptionSuffix} · `
          : ""}nothing else is touched
      </p>
    </div>
  {/if}
</form>

<style>
  form {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 8px;
  }

  .box {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 4px;
    padding: 10px 12px;
  }

  .box:has(textarea:focus) {
    border-color: var(--blue);
  }

  textarea {
    padding: 0;
    border: 0;
    outline: none;
    background: none;
    color: inherit;
    font: inherit;
    resize: none;
  }

  label {
    gap: 3px;
    min-width: 90px;
  }

  .chip[aria-current] {
    border-color: var(--blue);
    color: var(--blue);
  }

  .preview {
    padding: 9px 12px;
  }

  pre {
    max-height: 220px;
    overflow-y: auto;
    white-space: pre-wrap;
  }
</style>
