<script lang="ts">
  import Dialog from "../components/Dialog.svelte";
  import { isMac, MOD } from "../lib/keys.svelte";
  import { dialogs } from "./actions.svelte";

  const KEYS: [string[], string][] = [
    [[`${MOD} K`], "Search everything, or run a command"],
    [["/"], "The same, or filter the list of sessions"],
    [["j", "k"], "Next and previous row"],
    [["Enter"], "Open it"],
    [[`${MOD} F`], "Find in this session"],
    [["n", "p"], "Next and previous subtask, or hunk of a diff"],
    [["N", "P", "v"], "In a diff: next and previous file, and side by side"],
    [["c", "d"], "In a diff: comment on a line, and accept"],
    [["o", "a"], "On Now: go to the agent, and read or answer its request"],
    [["x", "u"], "On Now: dismiss, and undo"],
    [["h", "s", "b", "t"], "Now, sessions, boards and Taskmaster"],
    [["1–7"], "A screen's tabs"],
    [["f"], "Follow new messages as they come"],
    [["a", `${MOD} ↵`], "Write a note, and append it"],
    [["c", "d", "g"], "In a plan: change a status, mark done, and hand out"],
    [["e", "g"], "In a session: export, and hand off"],
    [["F2"], "Rename a session"],
    [["Esc"], "Back a step"],
    [isMac ? ["⌘ [", "⌘ ]"] : ["Alt ←", "Alt →"], "Back and forward"],
    [[`${MOD} O`], "Open a folder"],
    [[`${MOD} ,`], "Settings"],
    [["?"], "This list"],
  ];
</script>

<Dialog title="Keys" bind:open={dialogs.keys}>
  <dl>
    {#each KEYS as [keys, action] (action)}
      <dt class="row">
        {#each keys as key (key)}<kbd>{key}</kbd>{/each}
      </dt>
      <dd>{action}</dd>
    {/each}
  </dl>
</Dialog>

<style>
  dl {
    display: grid;
    grid-template-columns: auto 1fr;
    gap: 8px 24px;
  }
</style>
