<!-- @component Unsent text whose task or tag is gone, until the person gives it another. -->
<script lang="ts">
  import type { Plan, PlanTask } from "../api/bindings";
  import Dialog from "../components/Dialog.svelte";
  import { dotted } from "../lib/format";
  import { copy } from "../shell/actions.svelte";
  import { withDescendants } from "./rows";
  import TaskPicker from "./TaskPicker.svelte";
  import { type Placed, placed, unsent } from "./unsent.svelte";

  interface Props {
    project: string;
    /** Missing if it cannot be read. */
    plan?: Plan;
    onmove?: (key: string, task: PlanTask) => void;
  }

  let { project, plan, onmove }: Props = $props();

  const isInOtherTag = ({ address: { tag } }: Placed): boolean =>
    plan !== undefined && tag !== plan.tag && plan.tags.includes(tag ?? "");
  const strays = $derived(placed(project, plan).filter((text) => !text.task && !isInOtherTag(text)));
  let moving: Placed | undefined = $state.raw();
  let discarding: string | undefined = $state();
</script>

{#if strays.length > 0}
  <section aria-label="Unsent text">
    <p><strong>Unsent text has lost its task.</strong></p>
    {#each strays as stray (stray.key)}
      {const { tag, id, title } = $derived(stray.address)}
      {const { text } = $derived(unsent.get(stray.key))}
      <div class="row wrap">
        <p class="text grow">
          <span class="clip" title={text}>{text}</span>
          <span class="clip muted">For {id} {title}, in {tag}</span>
        </p>
        {#if plan}<button class="button small" onclick={() => (moving = stray)}>Choose a task…</button>{/if}
        <button class="button small" onclick={() => copy(text, "the text.")}>Copy</button>
        <button class="button small" onclick={() => (discarding = stray.key)}>Discard…</button>
      </div>
    {/each}
  </section>
{/if}
{#if moving && plan}
  {const { key, address } = $derived(moving)}
  <TaskPicker
    reason="The text was typed for {dotted(
      address.tag,
      address.id,
      address.title,
    )}. It goes to the form of the task that you choose."
    text={unsent.get(key).text}
    rows={withDescendants(plan.tasks)}
    onpick={(task) => onmove?.(key, task)}
    onclose={() => (moving = undefined)}
  />
{/if}
{#if discarding !== undefined}
  {const key = $derived(discarding)}
  <Dialog
    title="Discard this text for good?"
    confirm={{ yes: "Discard", no: "Keep", run: () => Promise.resolve(unsent.set(key, null)) }}
    bind:open={() => true, () => (discarding = undefined)}
  >
    <p class="whole muted">{unsent.get(key).text}</p>
  </Dialog>
{/if}

<style>
  section {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 5px;
    max-height: 26vh;
    padding: 8px 10px;
    overflow-y: auto;
    border-radius: 6px;
    background: var(--hover);
  }

  strong {
    font-weight: 550;
  }

  .text {
    display: grid;
    flex-basis: 160px;
  }

  .whole {
    max-width: 480px;
    max-height: 40vh;
    overflow-y: auto;
    white-space: pre-wrap;
  }
</style>
