<!-- @component The folders that are read. Those of agents that are not installed are folded away. -->
<script lang="ts">
  import { untrack } from "svelte";

  import type { Folder, Folders } from "../api/bindings";
  import Problems from "../components/Problems.svelte";
  import { checkFolders, chooseFolder } from "../shell/actions.svelte";
  import FolderRow from "./FolderRow.svelte";
  import WatchedPlans from "./WatchedPlans.svelte";

  let { places }: { places: Folders } = $props();

  const isInUse = ({ exists, added, sessionCount, listCount, problems }: Folder): boolean =>
    exists || added || sessionCount + listCount + problems.length > 0;
  const used = $derived(places.folders.filter(isInUse).toSorted((a, b) => +b.exists - +a.exists));
  const unused = $derived(places.folders.filter((folder) => !isInUse(folder)));
  let isOpen = $state(untrack(() => used.length === 0));
</script>

<section>
  <div class="row">
    <h2 class="heading grow">Folders</h2>
    <button class="button" onclick={checkFolders}>Check now</button>
    <button class="button" onclick={chooseFolder}>Open folder…</button>
  </div>
  {#if used.length > 0}
    <ul class="card rows" aria-label="Folders">
      {#each used as folder (folder.path)}<FolderRow {folder} />{/each}
    </ul>
    <p class="muted">Yardlight only reads these.</p>
  {:else}
    <p>No agent's folder was found.</p>
  {/if}
  <Problems problems={places.problems} />
  {#each places.unreadAgents as { name, value } (name)}
    <p title={value}>{name} is installed, and is not read. Now cannot tell when it needs you.</p>
  {/each}
  <details class="muted" bind:open={isOpen}>
    <summary>Where Yardlight {used.length > 0 ? "also looks" : "looks"}</summary>
    <ul>
      {#each unused as { label, path } (path)}<li>{label}: <span class="path">{path}</span></li>{/each}
      {#each places.searched as path (path)}<li>Editors: <span class="path">{path}</span></li>{/each}
    </ul>
  </details>
  <WatchedPlans />
</section>

<style>
  summary {
    cursor: pointer;
  }

  details ul {
    display: grid;
    gap: 4px;
    margin-top: 8px;
  }
</style>
