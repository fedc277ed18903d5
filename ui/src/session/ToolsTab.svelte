<script lang="ts">
  import type { SessionDetail } from "../api/bindings";
  import Notice from "../components/Notice.svelte";
  import { route, sessionHref } from "../lib/route.svelte";
  import Excerpts from "./messages/Excerpts.svelte";

  let { session }: { session: SessionDetail } = $props();

  const tool = $derived(route.params.tool);

  function pick(name: string | undefined): void {
    route.replace(sessionHref(session.id, "tools", { tool: name }));
  }
</script>

{#if session.tools.length > 0}
  <div class="tools row wrap" role="group" aria-label="Filter by tool">
    <button class="chip" aria-pressed={!tool} onclick={() => pick(undefined)}>
      all ×{session.toolCallCount}
    </button>
    {#each session.tools as { name, calls, failures } (name)}
      <button class="chip" aria-pressed={tool === name} onclick={() => pick(name)}>
        {name} ×{calls}
        {#if failures > 0}<span class="bad">· {failures} failed</span>{/if}
      </button>
    {/each}
  </div>
{/if}

{#key tool}
  <Excerpts {session} query={{ only: "tools", tool }} label={tool ? `Calls to ${tool}` : "Tool calls"}>
    {#snippet empty()}
      <Notice title="No tool calls"><p>The agent has not used {tool ?? "a tool"} in this session.</p></Notice>
    {/snippet}
  </Excerpts>
{/key}

<style>
  .tools {
    padding: 14px var(--gutter) 4px;
  }

  .chip {
    padding-block: 3px;
  }
</style>
