<script lang="ts">
  import { untrack } from "svelte";

  import type { SessionDetail } from "../api/bindings";
  import Notice from "../components/Notice.svelte";
  import VirtualList from "../components/VirtualList.svelte";
  import { useKeys } from "../lib/keys.svelte";
  import { route } from "../lib/route.svelte";
  import Strip from "./subtasks/Strip.svelte";
  import SubtaskCard from "./subtasks/SubtaskCard.svelte";

  let { session }: { session: SessionDetail } = $props();

  let list: VirtualList | undefined = $state();

  const asked = $derived(route.number("subtask"));

  $effect(() => {
    if (list && asked !== undefined) untrack(() => list?.focus(asked, "start"));
  });

  useKeys({ n: () => list?.move(1), p: () => list?.move(-1) });
</script>

{#if session.subtasks.length > 0}
  <Strip subtasks={session.subtasks} onpick={(index) => list?.focus(index, "start")} />
  <VirtualList
    bind:this={list}
    label="Subtasks"
    count={session.subtasks.length}
    rowHeight={124}
    rememberAs="{session.id}/subtasks"
  >
    {#snippet row(index: number)}
      {const subtask = $derived(session.subtasks[index])}
      {#if subtask}<SubtaskCard {session} {subtask} />{/if}
    {/snippet}
  </VirtualList>
{:else}
  <Notice title="No prompt could be read">
    <p>If the task is still being written, it appears here as soon as its files hold one.</p>
    <p class="path">{session.path}</p>
  </Notice>
{/if}
