<!-- @component One diff of a session, with all that can be done with it. -->
<script lang="ts">
  import Check from "@lucide/svelte/icons/check";
  import Columns from "@lucide/svelte/icons/columns-2";
  import RefreshCw from "@lucide/svelte/icons/refresh-cw";
  import { type Snippet, untrack } from "svelte";
  import { MediaQuery } from "svelte/reactivity";

  import { commands, type Diff, type DiffQuery, type FileChange, type SessionDetail } from "../api/bindings";
  import LineCounts from "../components/LineCounts.svelte";
  import Notice from "../components/Notice.svelte";
  import Pending from "../components/Pending.svelte";
  import { counted } from "../lib/format";
  import { useKeys } from "../lib/keys.svelte";
  import { Live } from "../lib/live.svelte";
  import { copy } from "../shell/actions.svelte";
  import { attempt } from "../shell/toasts.svelte";
  import { accept } from "./accepting";
  import BranchFacts from "./BranchFacts.svelte";
  import { Comments } from "./comments.svelte";
  import DiffList from "./DiffList.svelte";
  import ReviewIndex from "./ReviewIndex.svelte";

  let { session, query, scope }: { session: SessionDetail; query: DiffQuery; scope: Snippet } = $props();

  const LAYOUT_KEY = "side by side";

  const comments = new Comments(untrack(() => session.id));
  const review = $derived(comments.review.value);
  const latest = new Live(
    () => commands.diff(session.id, query),
    () => false,
  );
  /** New edits would move the lines that are being read, so they wait until the person asks for them. */
  let shown: Diff | undefined = $state.raw();
  const patchesOf = (diff: Diff): string => diff.files.map(({ patch }) => patch).join("");
  const isOutdated = $derived(shown !== latest.value);
  const total = (side: "added" | "removed"): number =>
    shown?.files.reduce((sum, file) => sum + file[side], 0) ?? 0;

  const hasRoomForTwo = new MediaQuery("(width >= 700px)");
  let wantsSplit = $state(localStorage.getItem(LAYOUT_KEY) === "true");
  const isSplit = $derived(wantsSplit && hasRoomForTwo.current);
  let current: FileChange | undefined = $state.raw();
  let list: DiffList | undefined = $state();

  const progress = $derived(`${session.toolCallCount} ${session.messageCount} ${session.childCount}`);
  let loadedAt = untrack(() => progress);
  $effect(() => {
    const hasMore = review && latest.value && review.version !== latest.value.review.version;
    if (hasMore || progress !== loadedAt) untrack(latest.reload);
    loadedAt = progress;
  });
  $effect(() => {
    const next = latest.value;
    untrack(() => {
      if (next && (!shown?.files.length || patchesOf(shown) === patchesOf(next))) shown = next;
    });
  });

  function toggleLayout(): void {
    const file = current;
    wantsSplit = !wantsSplit;
    localStorage.setItem(LAYOUT_KEY, String(wantsSplit));
    if (file) requestAnimationFrame(() => list?.show(file));
  }

  function acceptShown(): void {
    if (shown && review?.unreviewed) accept(session.id, shown.review.version);
  }

  useKeys({
    n: () => list?.step("hunk", 1),
    p: () => list?.step("hunk", -1),
    N: () => list?.step("file", 1),
    P: () => list?.step("file", -1),
    c: () => list?.comment(),
    v: toggleLayout,
    d: acceptShown,
  });
</script>

<!-- Git's view changes with no sign in any session, most often while another window is in front. -->
<svelte:window onfocus={() => query.branch && latest.reload()} />

<div class="bar row wrap" role="toolbar" aria-label="Review">
  {@render scope()}
  <LineCounts added={total("added")} removed={total("removed")} />
  {#if isOutdated}
    <button class="button small link" onclick={() => (shown = latest.value)}>
      <RefreshCw size={13} /> Show new changes
    </button>
  {/if}
  <span class="grow"></span>
  {#if review && review.comments.length > 0}
    <button
      class="button"
      title="Copy them as the next prompt"
      onclick={() => copy(review.prompt, "the comments. Paste them to the agent.")}
    >
      Copy {counted(review.comments.length, "comment")}
    </button>
    <button class="button" title="Remove all comments" onclick={() => comments.remove(review.comments)}>
      Clear
    </button>
  {/if}
  {#if hasRoomForTwo.current}
    <button
      class="button icon"
      aria-label="Side by side"
      title="Side by side (v)"
      aria-pressed={isSplit}
      onclick={toggleLayout}
    >
      <Columns size={15} />
    </button>
  {/if}
  {#if review?.unreviewed}
    <button
      class="button primary"
      title="Take the whole session out of the review queue (d). Nothing is merged"
      onclick={acceptShown}
    >
      <Check size={14} /> Accept
    </button>
  {:else if review?.accepted}
    <!-- The rest of a double click on Accept must not reopen it. -->
    <button
      class="button"
      title="Put the session back in the review queue"
      onclick={(event) => event.detail < 2 && attempt(() => commands.accept(session.id, false, null))}
    >
      <span class="row good"><Check size={14} /> Accepted</span> · Reopen
    </button>
  {/if}
</div>
{#if shown?.branch}<BranchFacts branch={shown.branch} sessionBranch={session.branch} />{/if}
{#if shown}
  <div class="frame">
    <div class="review">
      <ReviewIndex
        {session}
        diff={shown}
        subtask={query.subtask ?? undefined}
        current={shown.files.find(({ path }) => path === current?.path) ?? shown.files[0]}
        onchoose={(file) => list?.show(file)}
      />
      {#if shown.files.length > 0}
        <DiffList
          bind:this={list}
          sessionId={session.id}
          files={shown.files}
          origins={shown.origins}
          {isSplit}
          {comments}
          rememberAs="{session.id}/diff/{JSON.stringify(query)}"
          onfile={(file) => (current = file)}
        />
      {:else if shown.unclearCommands.length > 0}
        <Notice title="No change is known">
          <p>The log does not say which files were changed, if any, by:</p>
          {#each shown.unclearCommands as command (command)}<p><code>{command}</code></p>{/each}
        </Notice>
      {:else}
        <Notice title="No file was changed">
          <p>
            {query.branch
              ? "The worktree is as it was at the merge base."
              : "Edits that failed, were undone or cancel out are left out."}
          </p>
        </Notice>
      {/if}
    </div>
  </div>
{:else}
  <Pending error={latest.error} retry={latest.reload} />
{/if}

<style>
  .bar {
    padding: 8px var(--gutter);
  }

  .frame {
    flex: 1;
    min-height: 0;
    border-top: 1px solid var(--line);
    container-type: inline-size;
  }

  .review {
    display: flex;
    height: 100%;
  }

  @container (width < 620px) {
    .review {
      flex-direction: column;
    }
  }
</style>
