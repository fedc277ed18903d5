<script lang="ts">
  import TriangleAlert from "@lucide/svelte/icons/triangle-alert";
  import X from "@lucide/svelte/icons/x";

  import type { Collision, SessionState } from "../api/bindings";
  import { clock } from "../lib/clock.svelte";
  import { ago, counted } from "../lib/format";
  import { sessionHref } from "../lib/route.svelte";
  import { dismiss } from "./states";

  let { collision, sessions }: { collision: Collision; sessions: SessionState[] } = $props();

  const { key, files, sessionIds, lastEdit } = $derived(collision);
</script>

<li class="row" data-key={key}>
  <span class="row bad"><TriangleAlert size={14} aria-label="Warning" /></span>
  <div class="words grow">
    <p class="clip" title={files.join("\n")}>
      {sessionIds.length === 2 ? "Two" : sessionIds.length} agents have edited <code>{files[0]}</code>
      {files.length > 1 ? `and ${counted(files.length - 1, "other file")}` : ""}
      <span class="muted">· last {ago(lastEdit, clock.now)}</span>
    </p>
    <p class="row">
      {#each sessions.filter(({ id }) => sessionIds.includes(id)) as { id, title }, at (id)}
        {#if at > 0}<span class="muted">and</span>{/if}
        <a class="link clip" href={sessionHref(id, "files")} data-row={at === 0 ? "" : undefined}>{title}</a>
      {/each}
    </p>
  </div>
  <button
    class="quiet-button"
    aria-label="Dismiss"
    title="Dismiss (x)"
    onclick={() => dismiss([key], "the warning")}
    data-dismiss
  >
    <X size={14} />
  </button>
</li>

<style>
  li {
    gap: 14px;
    padding: 9px 8px 9px 14px;
  }
</style>
