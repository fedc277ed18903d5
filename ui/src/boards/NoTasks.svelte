<!-- @component Says why there are no tasks, in one list or at all, and offers the usual cure. -->
<script lang="ts">
  import { commands, type TaskList } from "../api/bindings";
  import Notice from "../components/Notice.svelte";
  import { Live } from "../lib/live.svelte";
  import { agentName } from "../lib/overview";
  import { inside } from "../lib/paths";
  import SettingsEditButton from "../settings/SettingsEditButton.svelte";
  import { setDemo } from "../shell/actions.svelte";

  let { list }: { list?: TaskList } = $props();

  const setups = new Live(async () =>
    (await commands.agentSetups()).filter((it) => it.taskToolsVariable !== null),
  );
  const setup = $derived(
    setups.value?.find(({ root }) => inside(root, list?.watchPath ?? "")) ?? setups.value?.[0],
  );
  const checked = $derived(list ? [list.watchPath ?? ""] : (setups.value ?? []).map(({ root }) => root));
</script>

<Notice title={list ? "This list has no tasks" : "No tasks yet"}>
  <p>
    {list
      ? `${agentName(list.program)} erases a list seconds after its last task is done, and no transcript tells of this one's.`
      : "A board appears by itself when an agent keeps a task list, a todo list or a focus chain."}
  </p>
  {#if setup?.taskToolsEnabled}
    <p>
      {agentName(setup.agent)}'s task tools are turned on. In a new session, ask it to plan its work as tasks.
    </p>
  {:else if setup}
    <p>
      On current models, {agentName(setup.agent)} keeps no tasks unless <code>{setup.taskToolsVariable}</code> is
      set, and your settings do not set it.
    </p>
  {/if}
  <div class="row">
    {#if setup && !setup.taskToolsEnabled}
      <SettingsEditButton {setup} edit="enableTaskTools" label="Turn on the task tools" primary />
    {/if}
    {#if !list}<button class="button" onclick={() => setDemo(true)}>Try the demo</button>{/if}
  </div>
  {#each checked.filter(Boolean) as path (path)}<p>Looking in <span class="path">{path}</span></p>{/each}
</Notice>
