<!-- @component The files, checks and commits of a diff, and the files that were only read. -->
<script lang="ts">
  import type { Diff, FileChange, SessionDetail } from "../api/bindings";
  import LineCounts from "../components/LineCounts.svelte";
  import { counted } from "../lib/format";
  import { lastSegment } from "../lib/paths";
  import { sessionHref } from "../lib/route.svelte";
  import Checks from "./Checks.svelte";

  interface Props {
    session: SessionDetail;
    diff: Diff;
    subtask: number | undefined;
    current: FileChange | undefined;
    onchoose: (file: FileChange) => void;
  }

  let { session, diff, subtask, current, onchoose }: Props = $props();

  const others = $derived.by(() => {
    const changed = new Set(diff.files.map(({ path }) => path));
    return session.files.filter(
      (file) => !changed.has(file.path) && (subtask === undefined || file.subtaskIndexes.includes(subtask)),
    );
  });
  const byHand = $derived(new Set(session.files.filter((file) => file.editedByUser).map(({ path }) => path)));
  let showsOthers = $state(false);

  /** The files beyond the first screen are listed a moment later, so that they do not hold up the diff. */
  let mostListed = $state(50);
  $effect(() => {
    const timer = setTimeout(() => (mostListed = Infinity), 300);
    return () => clearTimeout(timer);
  });
</script>

<nav aria-label="Review">
  {#if diff.checks.length > 0}
    <details open={diff.checks.length <= 4}>
      <summary class="heading" title="The last run of each test, build or lint command">
        {counted(diff.checks.length, "check")}
        {#if diff.checks.some(({ passed }) => passed === false)}
          <span class="bad">· {diff.checks.filter(({ passed }) => passed === false).length} failed</span>
        {/if}
      </summary>
      <Checks checks={diff.checks} />
    </details>
  {:else if diff.files.length > 0}
    <p class="none muted">No test, build or lint command was run.</p>
  {/if}
  {#if diff.files.length > 0}
    <h2 class="heading">{counted(diff.files.length, "file")} changed</h2>
    <ul aria-label="Files">
      {#each diff.files.slice(0, mostListed) as file, at (at)}
        <li>
          <button
            class="entry row"
            aria-current={file === current}
            title={file.path}
            onclick={() => onchoose(file)}
            {@attach (button) => void (file === current && button.scrollIntoView({ block: "nearest" }))}
          >
            <span class="grow clip">
              <span class={{ gone: file.status === "deleted" }}>{lastSegment(file.path)}</span>
              <span class="muted">
                {byHand.has(file.path)
                  ? "edited by you"
                  : file.path.slice(0, -lastSegment(file.path).length - 1)}
              </span>
            </span>
            {#if file.worktrees.length > 0}<span class="bad" title="Another worktree changes it too">
                ⇄
              </span>{/if}
            {#if file.unexplained}<span class="muted" title="It has a change that no logged edit explains">
                ?
              </span>{/if}
            {#if !file.exact}<span class="bad" title="Not exact. {file.note}">≈</span>{/if}
            <LineCounts added={file.added} removed={file.removed} />
          </button>
        </li>
      {/each}
    </ul>
  {/if}
  {#if diff.files.length > 0 && diff.unclearCommands.length > 0}
    <details>
      <summary class="heading" title="They do not name their files, so they may have changed others too">
        {counted(diff.unclearCommands.length, "unclear command")}
      </summary>
      {#each diff.unclearCommands as command (command)}
        <p class="entry clip" title={command}><code>{command}</code></p>
      {/each}
    </details>
  {/if}
  {#if diff.commits.length > 0}
    <h2 class="heading">{counted(diff.commits.length, "commit")}</h2>
    <ul aria-label="Commits">
      {#each diff.commits as { hash, subject }, at (at)}
        <li class="entry clip" title={subject}>
          <span class="mono muted">{hash.slice(0, 7)}</span>
          {subject}
        </li>
      {/each}
    </ul>
  {/if}
  {#if others.length > 0}
    <details bind:open={showsOthers}>
      <summary class="heading" title="They were read, or their edits came to nothing">
        {others.length} read or unchanged
      </summary>
      {#each showsOthers ? others : [] as file (file.path)}
        <a
          class="entry row"
          href={sessionHref(session.id, "messages", { at: file.position })}
          title={file.path}
        >
          <span class="grow clip">{file.path}</span>
          <span class="muted">{file.editedByUser ? "edited by you" : file.reads > 0 ? "read" : ""}</span>
        </a>
      {/each}
    </details>
  {/if}
</nav>

<style>
  nav {
    flex: none;
    width: clamp(190px, 24%, 320px);
    padding-bottom: 12px;
    overflow-y: auto;
    border-right: 1px solid var(--line);
  }

  .heading,
  .none {
    padding: 12px 12px 4px;
  }

  .none {
    font-size: 12px;
  }

  summary {
    cursor: pointer;
  }

  .entry {
    width: 100%;
    padding: 3px 12px;
    font-size: 12.5px;
  }

  .entry.row:hover,
  .entry[aria-current="true"] {
    background: var(--hover);
  }

  .gone {
    text-decoration: line-through;
  }

  @container (width < 620px) {
    nav {
      width: auto;
      max-height: 30%;
      border-right: 0;
    }
  }
</style>
