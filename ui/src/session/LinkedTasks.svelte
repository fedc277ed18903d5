<!-- @component The Taskmaster tasks that a session is on. -->
<script lang="ts">
  import ListChecks from "@lucide/svelte/icons/list-checks";

  import { commands } from "../api/bindings";
  import { touches } from "../api/changes.svelte";
  import { Live } from "../lib/live.svelte";
  import { planHref } from "../lib/route.svelte";
  import LinkActions from "../plan/LinkActions.svelte";

  let { id }: { id: string } = $props();

  const FIRST = 2;

  const links = new Live(
    () => commands.linkedTasks(id),
    (change) => touches(change, id) || change.projects.length > 0,
  );
  const kept = $derived(links.value?.filter(({ removed }) => !removed) ?? []);

  let showsAll = $state(false);
</script>

{#each showsAll ? kept : kept.slice(0, FIRST) as link (`${link.project} ${link.tag} ${link.taskId}`)}
  <div class="row" role="group" aria-label="Task {link.taskId}">
    <span class="row muted"><ListChecks size={14} /></span>
    <a
      class="link clip"
      href={planHref(link.project, "tasks", { tag: link.tag, task: link.taskId })}
      title={link.project}
    >
      Task {link.taskId}: {link.taskTitle}
    </a>
    <span class="status grow muted">{link.taskStatus}</span>
    <LinkActions {link} status={link.taskStatus} />
  </div>
{/each}
{#if kept.length > FIRST && !showsAll}
  <div><button class="link" onclick={() => (showsAll = true)}>Show all {kept.length} tasks</button></div>
{/if}

<style>
  .status {
    min-width: max-content;
  }
</style>
