<script lang="ts">
  import FixDialog from "./FixDialog.svelte";

  let { id, message }: { id: string; message: number } = $props();

  let isOpen = $state(false);
</script>

<button
  class="button small"
  title="The edits between this failure and the command's next pass"
  onclick={() => (isOpen = true)}
>
  What fixed it
</button>
{#if isOpen}<FixDialog {id} {message} onclose={() => (isOpen = false)} />{/if}
