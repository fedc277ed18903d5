<script lang="ts">
  import { commands } from "../api/bindings";
  import Select from "../components/Select.svelte";
  import { Live } from "../lib/live.svelte";
  import { attempt } from "../shell/toasts.svelte";

  const editor = new Live(commands.editor);
</script>

{#if editor.value}
  <div class="card row">
    <div class="grow">
      <p><strong>Editor</strong></p>
      <p class="muted">
        Where a session in an editor opens. Claude Code cannot tell VS Code from its forks, such as Cursor.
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
