<!-- @component A brief for another agent, which can be edited and copied with the command that starts that agent. -->
<script lang="ts" module>
  import { SvelteMap } from "svelte/reactivity";

  /** By session. A slip of Esc or of the mouse must not lose an edit. */
  const edited = new SvelteMap<string, string>();
</script>

<script lang="ts">
  import { untrack } from "svelte";

  import { commands, type SessionDetail, type Shell } from "../api/bindings";
  import ErrorText from "../components/ErrorText.svelte";
  import Modal from "../components/Modal.svelte";
  import Pending from "../components/Pending.svelte";
  import Select from "../components/Select.svelte";
  import { size } from "../lib/format";
  import { Live } from "../lib/live.svelte";
  import { hasSessionsOf } from "../lib/overview";
  import { copy } from "../shell/actions.svelte";

  let { session, onclose }: { session: SessionDetail; onclose: () => void } = $props();

  const SHELLS: [Shell, string][] = [
    ["posix", "bash or zsh"],
    ["fish", "fish"],
    ["powershell", "PowerShell"],
  ];

  const made = new Live(
    () => commands.handOff(session.id),
    () => false,
  );
  const chosen = $state({ agent: "", shell: localStorage.getItem("shell") });
  const agents = $derived(made.value?.agents ?? []);
  // Its own agent is the one that is stuck.
  const others = $derived(agents.filter(({ id }) => id !== session.agent));
  const agent = $derived(
    agents.find(({ id }) => id === chosen.agent) ??
      others.find(({ id }) => id === localStorage.getItem("hand off to")) ??
      others.find(({ id }) => hasSessionsOf(id)) ??
      others[0],
  );
  const shell = $derived(SHELLS.find(([id]) => id === chosen.shell)?.[0] ?? made.value?.shell ?? null);
  const brief = $derived(edited.get(session.id) ?? made.value?.brief ?? "");

  // A webview lets the clipboard be written only during the click, so the command is kept ready.
  const wanted = $derived({ folder: made.value?.folder ?? null, agent: agent?.id, shell, brief });
  const start = new Live(
    async () => {
      const asked = wanted;
      return {
        asked,
        command:
          asked.agent && (await commands.startCommand(asked.folder, asked.agent, asked.shell, asked.brief)),
      };
    },
    () => false,
  );
  $effect(() => {
    if (wanted) untrack(start.reload);
  });
  const command = $derived(start.value?.asked === wanted && brief.trim() ? start.value.command : undefined);
</script>

<Modal label="Hand off" isHigh {onclose}>
  <div class="dialog-body">
    <h2>Hand off to another agent</h2>
    {#if made.value}
      <textarea
        class="card mono"
        aria-label="Brief"
        spellcheck="false"
        value={brief}
        oninput={(event) => edited.set(session.id, event.currentTarget.value)}
        {@attach (field) => {
          field.setSelectionRange(0, 0);
          field.focus();
        }}></textarea>
      <div class="row wrap">
        <span class="muted">Start</span>
        <Select
          label="Agent"
          value={agent?.id ?? ""}
          options={agents.map(({ id, label }) => [id, label])}
          onchange={(id) => localStorage.setItem("hand off to", (chosen.agent = id))}
        />
        <span class="muted">in</span>
        <Select
          label="Shell"
          value={shell ?? ""}
          options={SHELLS}
          onchange={(id) => localStorage.setItem("shell", (chosen.shell = id))}
        />
        <button
          class="button primary"
          disabled={!command}
          onclick={() =>
            command &&
            copy(
              command,
              `the command that starts ${agent?.label}. Paste it into a terminal${session.machine ? ` on ${session.machine}` : ""}.`,
            )}
        >
          Copy the command
        </button>
        <button class="button" onclick={() => copy(brief, "the brief.")}>Copy the brief</button>
      </div>
      <p class="muted">
        {#if start.error}<span class="bad" role="alert"><ErrorText text={start.error.message} /></span>{/if}
        {size(new Blob([brief]).size)}, made from the session with no model. Yardlight starts nothing itself.
        {#if edited.has(session.id)}
          <button class="link" onclick={() => edited.delete(session.id)}>Drop your edits</button>
        {/if}
      </p>
    {:else}
      <Pending error={made.error} retry={made.reload} />
    {/if}
  </div>
</Modal>

<style>
  textarea {
    height: 54vh;
    padding: 10px 12px;
    color: inherit;
    resize: none;
  }
</style>
