<script lang="ts">
  import { onMount, tick, untrack } from "svelte";

  import {
    commands,
    type Drafted,
    type LogDraft,
    type NotePreview,
    type NoteTarget,
    type PlanTask,
    type SessionSpot,
  } from "../api/bindings";
  import { counted } from "../lib/format";
  import { MOD, useKeys } from "../lib/keys.svelte";
  import { coalesced } from "../lib/live.svelte";
  import { planHref, route } from "../lib/route.svelte";
  import { toasts } from "../shell/toasts.svelte";
  import Drafting from "./Drafting.svelte";
  import { Unsent } from "./unsent.svelte";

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

  // The form is made anew for each key.
  const note = untrack(() => Unsent.of(unsentKey));
  let field: HTMLTextAreaElement | undefined = $state();
  let drafted: Drafted | undefined = $state.raw();
  let log: LogDraft | undefined = $state.raw();
  let preview: NotePreview | undefined = $state.raw();
  let research = $state(false);
  let isDrafting = $state(false);

  const text = $derived(note.text);
  const isBusy = $derived(isDrafting || note.isAppending);
  const canSend = $derived(!isBusy && text.trim() !== "");

  const showPreview = coalesced(() =>
    note.showingErrors(async () => void (preview = await commands.previewNote(note.text, note.typed))),
  );
  $effect(() => {
    if (text !== "") untrack(showPreview);
  });

  onMount(() => {
    void note.showingErrors(async () => {
      await note.load();
      log = spot && (await commands.logDraft(spot, target.project, target.tag));
      if (!log) return;
      if (note.text === "") note.set(log.text);
      await tick();
      field?.closest("form")?.scrollIntoView({ block: "nearest" });
    });
  });

  async function append(event: Event): Promise<void> {
    event.preventDefault();
    const [to, origin] = [target, log?.origin ?? null];
    if (!canSend || !(await note.append(to, origin))) {
      // With the form gone, so is the place for its error.
      if (!field?.isConnected && note.error !== "") toasts.error(note.error);
      return;
    }
    drafted = undefined;
    toasts.notice(`Appended to ${to.id}.`);
    if (origin && route.params.from)
      route.replace(planHref(to.project, "tasks", { tag: to.tag, task: to.id }));
  }

  function endDraft(outcome: Drafted | string): void {
    isDrafting = false;
    if (typeof outcome === "string") note.error = outcome;
    else if (outcome.text === "") note.error = "The model's answer was empty. Your text is unchanged.";
    else {
      drafted = outcome;
      note.set(outcome.text, note.typed ?? text);
    }
    field?.focus();
  }

  function onkeydown(event: KeyboardEvent): void {
    if (event.isComposing) return;
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) void append(event);
    if (event.key === "Escape") field?.blur();
  }

  export function focus(): void {
    field?.focus();
    // With its buttons, where the focus alone shows only its first line.
    field?.parentElement?.scrollIntoView({ block: "nearest" });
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
      readonly={isBusy}
      value={text}
      oninput={(event) => note.set(event.currentTarget.value)}
      {onkeydown}></textarea>
    <div class="row wrap">
      <button
        type="button"
        class="button"
        disabled={!canSend}
        onclick={() => ([isDrafting, note.error] = [true, ""])}
      >
        Draft with AI…
      </button>
      <label class="row grow muted">
        <input type="checkbox" bind:checked={research} disabled={isBusy} /> Research
      </label>
      <button class="button primary append" disabled={!canSend}>
        {note.isAppending ? "Appending…" : "Append"} <span class="mono">{MOD} ↵</span>
      </button>
    </div>
  </div>
  {#if note.error !== ""}<p class="bad" role="alert">{note.error}</p>{/if}
  {#if note.typed !== null}
    <p class="muted">
      Drafted by {drafted
        ? `${drafted.telemetry.modelUsed}, with ${counted(drafted.telemetry.totalTokens, "token")}`
        : "a model"}. Edit it, or
      <button type="button" class="link" disabled={isBusy} onclick={() => note.set(note.typed ?? text, null)}>
        go back to your own text
      </button>.
      {drafted?.warnings.join(" ")}
    </p>
  {/if}
  {#if isDrafting}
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
    scroll-margin: 16px;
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

  .append {
    margin-left: auto;
  }
</style>
