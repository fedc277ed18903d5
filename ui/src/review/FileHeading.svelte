<script lang="ts">
  import type { FileChange } from "../api/bindings";
  import LineCounts from "../components/LineCounts.svelte";
  import { lastSegment } from "../lib/paths";

  let { file }: { file: FileChange } = $props();

  const STATUS_NAMES = { added: "new", deleted: "deleted", renamed: "renamed", changed: "" };
</script>

<header data-row tabindex="-1">
  <div class="row wrap">
    <h2 class="path">{file.renamedFrom ? `${file.renamedFrom} → ` : ""}{file.path}</h2>
    {#if file.status !== "changed"}<span class="chip">{STATUS_NAMES[file.status]}</span>{/if}
    {#if file.binary}<span class="chip" title="It is not text, so no lines are shown">binary</span>{/if}
    {#if !file.exact}<span class="chip bad">not exact</span>{/if}
    {#if file.uncommitted}<span class="chip" title="It differs from the last commit">not committed</span>{/if}
    {#each file.worktrees as folder (folder)}
      <span class="chip bad" title="The worktree {folder} changes it too, so the two may conflict">
        also in {lastSegment(folder)}
      </span>
    {/each}
    <span class="grow"></span>
    <LineCounts added={file.added} removed={file.removed} />
  </div>
  {#if file.note}<p class="muted">{file.note}</p>{/if}
</header>

<style>
  header {
    padding: 9px 12px;
    border-block: 1px solid var(--line);
    background: var(--panel);
  }

  h2 {
    font-weight: 600;
  }

  p {
    font-size: 12px;
  }
</style>
