<!-- @component Shows a change to an agent's settings, and makes it if the person agrees. -->
<script lang="ts">
  import { commands, type AgentSetup, type SettingsChange, type SettingsEdit } from "../api/bindings";
  import Dialog from "../components/Dialog.svelte";
  import Diff from "../components/Diff.svelte";
  import { handsOnFocus } from "../lib/focus.svelte";
  import { attempt, toasts } from "../shell/toasts.svelte";

  interface Props {
    setup: AgentSetup;
    edit: SettingsEdit;
    label: string;
    primary?: boolean;
  }

  let { setup, edit, label, primary = false }: Props = $props();

  let change: SettingsChange | undefined = $state.raw();
  let open = $state(false);

  function show(): void {
    attempt(async () => {
      change = await commands.editAgentSettings(setup.agent, setup.root, edit, null);
      open = change.diff !== "";
      if (!open) toasts.notice(`Nothing to change in ${change.file}`);
    });
  }

  async function apply(token: string): Promise<void> {
    const { file, backup } = await commands.editAgentSettings(setup.agent, setup.root, edit, token);
    toasts.notice(backup === null ? `Created ${file}` : `Saved. The file as it was is in ${backup}`);
  }
</script>

<button class={["button", primary ? "primary" : "small"]} onclick={show} {@attach handsOnFocus}>
  {label}…
</button>

{#if change}
  {const { file, diff, token } = $derived(change)}
  <Dialog
    title="{label}?"
    confirm={{ yes: "Make this change", no: "Cancel", run: () => apply(token) }}
    bind:open
  >
    <div class="change">
      <p class="path muted">{file}</p>
      <!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls) -->
      <div class="diff card" tabindex="0">
        <Diff edit={{ path: file, diff: diff.trimEnd().replace(/^@@.*$/gm, "@@") }} lines={500} />
      </div>
      <p class="muted">Every other setting stays as it is, and the file is backed up first.</p>
    </div>
  </Dialog>
{/if}

<style>
  .change {
    display: grid;
    gap: 8px;
    width: min(640px, 80vw);
  }

  .diff {
    max-height: 52vh;
    overflow-y: auto;
  }
</style>
