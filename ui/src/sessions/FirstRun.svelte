<script lang="ts">
  import { commands } from "../api/bindings";
  import { isDesktop } from "../api/transport";
  import Notice from "../components/Notice.svelte";
  import Pending from "../components/Pending.svelte";
  import Problems from "../components/Problems.svelte";
  import { oneOf } from "../lib/format";
  import { Live } from "../lib/live.svelte";
  import { knownAgents } from "../lib/overview";
  import { chooseFolder, setDemo } from "../shell/actions.svelte";

  const places = new Live(commands.folders);
  const folders = $derived(places.value?.folders ?? []);
  const checked = $derived([...(places.value?.searched ?? []), ...folders.map((folder) => folder.path)]);
</script>

<h1 class="unseen">Welcome to Yardlight</h1>
<Notice title="No sessions yet">
  <img src="/icon.svg" alt="" width="56" height="56" />
  <p>
    Start work in {oneOf(knownAgents().map(({ label }) => label))} and it appears here as it runs. If yours are
    kept somewhere else,
    {isDesktop ? "drop their folder on this window" : "open their folder"}.
  </p>
  <div class="row">
    <button class="button primary" onclick={() => setDemo(true)}>Try the demo</button>
    <button class="button" onclick={chooseFolder}>Open folder…</button>
  </div>
  <div class="checked card">
    <h3 class="heading">Folders checked</h3>
    {#each checked as path (path)}<p class="path">{path}</p>{/each}
    {#if !places.value}<Pending error={places.error} retry={places.reload} />{/if}
    <Problems problems={folders.flatMap((folder) => folder.problems)} />
  </div>
</Notice>

<style>
  img {
    order: -1;
  }

  .checked {
    display: grid;
    gap: 4px;
    width: 100%;
    margin-top: 18px;
    padding: 12px 14px;
    text-align: left;
    text-wrap: wrap;
  }
</style>
