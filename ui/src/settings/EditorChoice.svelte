<script lang="ts">
  import { commands } from "../api/bindings";
  import Select from "../components/Select.svelte";
  import { Live } from "../lib/live.svelte";
  import { knownAgents } from "../lib/overview";
  import { attempt } from "../shell/toasts.svelte";

  const editor = new Live(commands.editor);
  const guessers = $derived(
    knownAgents()
      .flatMap(({ label, guessesEditor }) => (guessesEditor ? [label] : []))
      .join(" and "),
  );
</script>

{#if editor.value}
  <div class="card row">
    <div class="grow">
      <p><strong>Editor</strong></p>
      <p class="muted">
        Where a session in an editor opens. {guessers} cannot tell VS Code from its forks, such as Cursor.
      </p>
    </div>
    <Select
      label="Editor"
      value={editor.value.chosen}
      options={editor.value.all.map((name) => [name, name])}
      onchange={(name) => attempt(() => commands.setEditor(name))}
    />
  </div>
{/if}

<style>
  .card {
    padding: 10px 14px;
  }

  strong {
    font-weight: 550;
  }
</style>
