<script lang="ts">
  import { commands } from "../api/bindings";
  import Pending from "../components/Pending.svelte";
  import { Live } from "../lib/live.svelte";
  import { attempt } from "../shell/toasts.svelte";

  const hosts = new Live(commands.approvedHosts);
</script>

{#if hosts.value?.length}
  <section>
    <h2 class="heading">Trusted model hosts</h2>
    <p class="muted">A project's config may send your keys to these, besides each vendor's own host.</p>
    <ul class="card rows" aria-label="Trusted model hosts">
      {#each hosts.value as host (host)}
        <li class="row">
          <span class="path grow">{host}</span>
          <button class="button small" onclick={() => attempt(() => commands.approveHost(host, false))}>
            Stop trusting
          </button>
        </li>
      {/each}
    </ul>
  </section>
{:else if hosts.error}
  <Pending error={hosts.error} retry={hosts.reload} />
{/if}

<style>
  li {
    padding: 8px 14px;
  }
</style>
