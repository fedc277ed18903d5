<script lang="ts">
  import { tick, untrack } from "svelte";

  import {
    commands,
    type LogDraft,
    type NotePreview,
    type NoteTarget,
    type PlanTask,
    type SessionSpot,
  } from "../api/bindings";
  import { connection } from "../api/changes.svelte";
  import { NO_SERVER } from "../api/transport";
  import ErrorText from "../components/ErrorText.svelte";
  import { MOD, useKeys } from "../lib/keys.svelte";
  import { coalesced } from "../lib/live.svelte";
  import { planHref, route } from "../lib/route.svelte";
  import Drafting from "./Drafting.svelte";
  import { Sending } from "./sending.svelte";
  import { unsent } from "./unsent.svelte";
  import Versions from "./Versions.svelte";

  interface Props {
    target: NoteTarget;
    /** The name under which its text is kept until it is sent. */
    unsentKey: string;
    /** The subtask of a session that is being logged. */
    spot: SessionSpot | undefined;
    rows: PlanTask[];
    hrefOf: (key: string) => string;
    hasDescription: boolean;
    /** Its task is no longer in the file. */
    isGone: boolean;
    /** The file cannot be read as it is now. */
    isBroken: boolean;
  }

  let { target, unsentKey, spot, rows, hrefOf, hasDescription, isGone, isBroken }: Props = $props();

  let field: HTMLTextAreaElement | undefined = $state();
  let log: LogDraft | undefined = $state.raw();
  let preview: NotePreview | undefined = $state.raw();

  const sending = $derived(Sending.of(unsentKey));
  const note = $derived(unsent.get(unsentKey));
  const text = $derived(note.text);
  const isDrafting = $derived(sending.step === "reviewing" || sending.step === "drafting");
  const isBusy = $derived(sending.step !== "typing" || !unsent.isLoaded);
  const canSend = $derived(!isBusy && !isGone && text.trim() !== "");

  $effect(() => {
    const shown = sending;
    shown.isOnScreen = true;
    return () => {
      shown.isOnScreen = false;
      if (shown.step === "reviewing") shown.cancelDraft();
    };
  });

  // An error that the file caused goes once the file is mended.
  let wasBroken = false;
  $effect(() => {
    if (wasBroken && !isBroken) untrack(() => (sending.error = ""));
    wasBroken = isBroken;
  });

  // A preview that cannot be fetched is left out. Appending would say what is wrong.
  const showPreview = coalesced(async () => {
    preview = await commands.previewNote(note.text, note.typed).catch(() => undefined);
  });
  $effect(() => {
    if (text !== "") untrack(showPreview);
  });

  async function fillFromSession(): Promise<void> {
    const key = unsentKey;
    log = undefined;
    if (!spot) return;
    await unsent.save();
    const fetched = await commands.logDraft(spot, target.project, target.tag);
    if (key !== unsentKey) return;
    log = fetched;
    if (text === "" && sending.step === "typing") unsent.set(key, { ...note, text: log.text });
    await tick();
    field?.closest("form")?.scrollIntoView({ block: "nearest" });
  }

  $effect(() => {
    const shown = sending;
    untrack(fillFromSession).catch((thrown: unknown) => shown.fail(thrown));
  });

  /** The form whose draft has the focus, which goes back to the text when that ends. */
  let drafting: Sending | undefined;
  $effect(() => {
    if (!isDrafting && drafting === sending) field?.focus();
    drafting = isDrafting ? sending : undefined;
  });

  async function append(event: Event): Promise<void> {
    event.preventDefault();
    const [to, origin, own] = [target, log?.origin ?? null, sending];
    if (canSend && (await own.append(to, origin)) && origin && own.isOnScreen)
      route.replace(planHref(to.project, "tasks", { tag: to.tag, task: to.id }));
  }

  function onkeydown(event: KeyboardEvent): void {
    if (event.isComposing) return;
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) void append(event);
    if (event.key === "Escape") field?.closest("aside")?.focus({ preventScroll: true });
  }

  export function focus(): void {
    field?.focus();
    // With its buttons, where the focus alone shows only its first line.
    field?.parentElement?.scrollIntoView({ block: "nearest" });
  }

  useKeys({ a: focus });
</script>

<form aria-label="Append a note" onsubmit={append}>
  <h3 class="heading">Append a note to {isGone ? `“${target.title}”` : target.id}</h3>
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
      oninput={(event) => unsent.set(unsentKey, { ...note, text: event.currentTarget.value })}
      {onkeydown}></textarea>
    <div class="row wrap">
      <button type="button" class="button" disabled={!canSend} onclick={() => sending.review()}>
        Draft with AI…
      </button>
      <label class="row grow muted">
        <input type="checkbox" bind:checked={sending.research} disabled={isBusy} /> Research
      </label>
      <button class="button primary append" disabled={!canSend}>
        {sending.step === "appending" ? "Appending…" : "Append"} <span class="mono">{MOD} ↵</span>
      </button>
    </div>
  </div>
  {#if sending.error !== "" && (sending.error !== NO_SERVER || connection.lost)}<p
      class="bad"
      role="alert"
      {@attach (alert) => alert.scrollIntoView({ block: "nearest" })}
    >
      <ErrorText text={sending.error} />
    </p>{/if}
  <Versions {unsentKey} drafted={sending.drafted} disabled={isBusy} />
  {#if isDrafting}
    {#key sending}<Drafting {target} request={text} {sending} />{/key}
  {:else if preview && !isGone && text.trim() !== ""}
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
