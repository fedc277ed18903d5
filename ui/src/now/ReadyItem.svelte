<script lang="ts">
  import Copy from "@lucide/svelte/icons/copy";

  import type { ReadyTask } from "../api/bindings";
  import StateIcon from "../board/StateIcon.svelte";
  import { dotted } from "../lib/format";
  import { projectName } from "../lib/overview";
  import { placeHref } from "../lib/route.svelte";
  import { copy } from "../shell/actions.svelte";
  import Row from "./Row.svelte";

  let { task }: { task: ReadyTask } = $props();

  const isOfPlan = $derived(task.place.screen === "plan");
  const name = $derived(
    isOfPlan ? `Taskmaster task ${task.taskId} in the tag ${task.list}` : `task #${task.taskId}`,
  );
</script>

<Row key={task.key} title="{isOfPlan ? '' : '#'}{task.taskId} {task.title}" href={placeHref(task.place)}>
  {#snippet mark()}<StateIcon state="available" />{/snippet}
  {#snippet about()}
    {dotted(
      task.project && projectName(task.project),
      isOfPlan ? `Taskmaster, ${task.list}` : task.list,
      task.priority && `${task.priority} priority`,
      task.unblocks > 0 && `unblocks ${task.unblocks}`,
    )}
  {/snippet}
  {#snippet figure()}{isOfPlan ? "next" : ""}{/snippet}
  {#snippet buttons()}
    <button
      class="quiet-button"
      aria-label="Copy a prompt for it"
      title="Copy a prompt for it"
      onclick={() => copy(`Work on ${name}: ${task.title}`, "a prompt to paste to an agent.")}
      data-way-back
    >
      <Copy size={14} />
    </button>
  {/snippet}
</Row>
