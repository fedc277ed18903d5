<script lang="ts">
  import Eye from "@lucide/svelte/icons/eye";
  import Pencil from "@lucide/svelte/icons/pencil";

  import type { SessionDetail } from "../api/bindings";
  import LineCounts from "../components/LineCounts.svelte";
  import Notice from "../components/Notice.svelte";
  import VirtualList from "../components/VirtualList.svelte";
  import { counted, dotted } from "../lib/format";
  import { route, sessionHref } from "../lib/route.svelte";

  let { session }: { session: SessionDetail } = $props();

  const subtask = $derived(route.number("subtask"));
  const files = $derived(
    session.files
      .filter((file) => subtask === undefined || session.subtasks[subtask]?.files.includes(file.path))
      .sort((a, b) => Number(b.edits > 0) - Number(a.edits > 0)),
  );
  const changed = $derived(files.filter((file) => file.edits > 0).length);
</script>

{#if session.files.length > 0}
  <p class="summary muted">
    {#if subtask === undefined}
      {dotted(
        `${counted(changed, "file")} changed`,
        files.length > changed && `${files.length - changed} more read`,
      )}
    {:else}
      {counted(changed, "file")} changed in subtask {subtask} ·
      <a class="link" href={sessionHref(session.id, "files")}>Show all</a>
    {/if}
  </p>
  <VirtualList label="Files" count={files.length} rowHeight={37} rememberAs="{session.id}/files">
    {#snippet row(index: number)}
      {const file = $derived(files[index])}
      {#if file}
        <a
          class="file row"
          href={sessionHref(session.id, "messages", { at: file.position })}
          title={file.path}
          data-row
        >
          <span class="row muted">
            {#if file.edits > 0}<Pencil size={14} />{:else}<Eye size={14} />{/if}
          </span>
          <span class="grow clip mono">{file.path}</span>
          <span class="uses muted clip">
            {dotted(
              file.editedByUser && "edited by you",
              file.edits > 0 && counted(file.edits, "edit"),
              file.reads > 0 && counted(file.reads, "read"),
              file.subtaskIndexes.length > 0 && `in ${file.subtaskIndexes.map((at) => `#${at}`).join(", ")}`,
            )}
          </span>
          <span class="lines"><LineCounts added={file.linesAdded} removed={file.linesRemoved} /></span>
        </a>
      {/if}
    {/snippet}
  </VirtualList>
{:else}
  <Notice title="No files"><p>The agent has not read or changed a file in this session.</p></Notice>
{/if}

<style>
  .summary {
    padding: 14px var(--gutter) 6px;
  }

  .file {
    gap: 10px;
    height: 37px;
    margin: 0 var(--gutter);
    border-bottom: 1px solid var(--line);
  }

  .file:hover {
    background: var(--panel);
  }

  .uses {
    max-width: 45%;
  }

  .lines {
    min-width: 84px;
    text-align: right;
  }
</style>
