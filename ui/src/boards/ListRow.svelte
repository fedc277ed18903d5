<script lang="ts">
  import type { TaskList } from "../api/bindings";
  import { whereabouts } from "../board/tasks";
  import RowTime from "../components/RowTime.svelte";
  import { counted, dotted } from "../lib/format";
  import { agentName } from "../lib/overview";
  import { boardHref } from "../lib/route.svelte";
  import Badges from "./Badges.svelte";

  let { list }: { list: TaskList } = $props();
</script>

<a class="list-row row" href={boardHref(list.listId)} data-row>
  <div class="grow">
    <div class="row">
      <span class="title clip">{list.title}</span>
      {#if list.problems.length > 0}<span class="chip bad">
          {counted(list.problems.length, "problem")}
        </span>{/if}
    </div>
    <div class="muted clip">{dotted(list.agentName, whereabouts(list), agentName(list.program))}</div>
  </div>
  <Badges stats={list.stats} />
  {#if list.taskCount > 0}<progress aria-label="Completed" value={list.stats.completed} max={list.taskCount}
    ></progress>{/if}
  <span class="count mono muted">
    {list.taskCount > 0 ? `${list.stats.completed}/${list.taskCount}` : "empty"}
  </span>
  <RowTime time={list.lastSeen} />
</a>

<style>
  progress {
    flex: none;
    width: 64px;
    margin-left: 8px;
  }

  .count {
    flex: none;
    width: 44px;
    text-align: right;
  }
</style>
