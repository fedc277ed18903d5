<script lang="ts">
  import FolderDown from "@lucide/svelte/icons/folder-down";
  import { getCurrentWebview } from "@tauri-apps/api/webview";

  import { isDesktop } from "../api/transport";
  import { dialogs, openPaths } from "./actions.svelte";
  import { attempt } from "./toasts.svelte";

  let hovering = $state(false);

  $effect(() => {
    if (!isDesktop) return;
    const listening = getCurrentWebview().onDragDropEvent(({ payload }) => {
      hovering = payload.type === "enter" || (hovering && payload.type === "over");
      if (payload.type === "drop") attempt(() => openPaths(payload.paths));
    });
    return () => void listening.then((stop) => stop());
  });

  /** A browser would show the file in place of the app, and never tells a page its path. */
  function catchBrowserDrop(event: DragEvent): void {
    if (isDesktop || !event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    if (event.type === "drop") dialogs.path = true;
  }
</script>

<svelte:window ondragover={catchBrowserDrop} ondrop={catchBrowserDrop} />

{#if hovering}
  <div class="veil" role="status" data-drop-target>
    <div class="target">
      <FolderDown size={36} strokeWidth={1.5} />
      <h2>Drop to open</h2>
      <p class="muted">A task folder, a transcript, a Taskmaster project, or a folder of many</p>
    </div>
  </div>
{/if}

<style>
  .veil {
    position: fixed;
    z-index: 10;
    inset: 0;
    padding: 14px;
    background: color-mix(in srgb, var(--bg) 92%, transparent);
    pointer-events: none;
  }

  .target {
    display: grid;
    place-content: center;
    justify-items: center;
    gap: 6px;
    height: 100%;
    border: 2px dashed var(--blue);
    border-radius: 14px;
    color: var(--blue);
  }
</style>
