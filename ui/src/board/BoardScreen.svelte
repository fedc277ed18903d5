<script lang="ts">
  import { commands } from "../api/bindings";
  import { touchesList } from "../api/changes.svelte";
  import Pending from "../components/Pending.svelte";
  import { Live } from "../lib/live.svelte";
  import { route } from "../lib/route.svelte";
  import BoardTabs from "./BoardTabs.svelte";

  let { id }: { id: string } = $props();

  const board = new Live(
    () => commands.board(id),
    (change) => touchesList(change, id),
  );
</script>

{#if board.value && board.error?.code !== "NOT_FOUND"}
  <BoardTabs board={board.value} />
{:else}
  <Pending error={board.error} retry={board.reload} wayOut={{ name: "All boards", href: route.lastBoards }} />
{/if}
