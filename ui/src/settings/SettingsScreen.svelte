<script lang="ts">
  import { commands, type Status } from "../api/bindings";
  import { isDesktop } from "../api/transport";
  import Pending from "../components/Pending.svelte";
  import { useKeys } from "../lib/keys.svelte";
  import { Live } from "../lib/live.svelte";
  import { NOW_HREF, route } from "../lib/route.svelte";
  import { theme, THEMES } from "../lib/theme.svelte";
  import { setDemo } from "../shell/actions.svelte";
  import AgentSetups from "./AgentSetups.svelte";
  import ApprovedHosts from "./ApprovedHosts.svelte";
  import DesktopOptions from "./DesktopOptions.svelte";
  import EditorChoice from "./EditorChoice.svelte";
  import Folders from "./Folders.svelte";
  import History from "./History.svelte";
  import Machines from "./Machines.svelte";
  import Prices from "./Prices.svelte";

  let { status }: { status: Status } = $props();

  const places = new Live(commands.folders);

  useKeys({ Escape: () => route.go(NOW_HREF) });
</script>

{#if places.value}
  <div class="page">
    <section><h1>Settings</h1></section>
    {#if isDesktop}<DesktopOptions />{/if}
    <Folders places={places.value} />
    <section>
      <h2 class="heading">Agents</h2>
      <EditorChoice />
      <AgentSetups />
    </section>
    <Machines />
    <Prices />
    <History />
    <ApprovedHosts />
    <section>
      <h2 class="heading">Theme</h2>
      <div class="row">
        {#each THEMES as choice (choice)}
          <button
            class="theme button"
            aria-pressed={theme.choice === choice}
            onclick={() => theme.choose(choice)}
          >
            {choice}
          </button>
        {/each}
      </div>
    </section>
    <section>
      <h2 class="heading">About</h2>
      <p>
        Yardlight {places.value.version} needs no account, and sends nothing unless you ask a model for a draft
        or link a machine. Its data is in one file:
      </p>
      <p class="path muted">{places.value.database}</p>
      <div>
        <button class="button" onclick={() => setDemo(!status.demo)}>
          {status.demo ? "Show my own sessions" : "Show the demo"}
        </button>
      </div>
    </section>
  </div>
{:else}
  <Pending error={places.error} retry={places.reload} />
{/if}

<style>
  .theme {
    text-transform: capitalize;
  }
</style>
