<!-- @component Opens the note form, filled from a subtask, at the task that it most likely belongs to. -->
<script lang="ts">
  import NotebookPen from "@lucide/svelte/icons/notebook-pen";

  import { commands, type PlanSummary, type SessionDetail } from "../../api/bindings";
  import { asApiError } from "../../api/errors";
  import Dialog from "../../components/Dialog.svelte";
  import { projectName } from "../../lib/overview";
  import { planHref, route } from "../../lib/route.svelte";
  import { attempt } from "../../shell/toasts.svelte";

  let { session, subtask }: { session: SessionDetail; subtask: number } = $props();

  let isChoosing = $state(false);
  let plans: PlanSummary[] = $state.raw([]);

  /** `null` is the session's own project. */
  async function logTo(chosen: string | null): Promise<void> {
    const spot = { sessionId: session.id, subtaskIndex: subtask };
    const { project, tag, suggestions } = await commands.logDraft(spot, chosen, null);
    route.go(planHref(project, "tasks", { tag, task: suggestions[0], from: session.id, subtask }));
  }

  async function offerOthers(thrown: unknown): Promise<void> {
    if (asApiError(thrown).code !== "MISSING_ARGUMENT") throw thrown;
    plans = await commands.plans();
    isChoosing = true;
  }
</script>

<button
  class="log row muted"
  aria-label="Log to Taskmaster"
  title="Log to Taskmaster"
  onclick={() => attempt(() => logTo(null).catch(offerOthers))}
>
  <NotebookPen size={14} />
</button>

<Dialog
  title="{session.project ? projectName(session.project) : 'This session'} has no Taskmaster plan"
  bind:open={isChoosing}
>
  <p class="muted">
    {plans.length > 0
      ? "You can log this subtask to another project's plan."
      : "No other plan is known either. Open a project's folder under Taskmaster first."}
  </p>
  {#each plans as { project } (project)}
    <button class="plan card" onclick={() => attempt(() => logTo(project))}>
      <strong>{projectName(project)}</strong> <span class="path muted">{project}</span>
    </button>
  {/each}
</Dialog>

<style>
  .log {
    padding: 5px;
    border-radius: 5px;
  }

  .plan {
    display: grid;
    padding: 9px 12px;
  }

  .log:hover,
  .plan:hover {
    background: var(--hover);
  }
</style>
