<script lang="ts">
  import Circle from "@lucide/svelte/icons/circle";
  import CircleCheck from "@lucide/svelte/icons/circle-check";
  import CircleDashed from "@lucide/svelte/icons/circle-dashed";
  import CirclePause from "@lucide/svelte/icons/circle-pause";
  import CirclePlay from "@lucide/svelte/icons/circle-play";
  import CircleUser from "@lucide/svelte/icons/circle-user";
  import CircleX from "@lucide/svelte/icons/circle-x";
  import Lock from "@lucide/svelte/icons/lock";

  import { type State, STATE_NAMES } from "./tasks";

  let { state }: { state: State } = $props();

  const Icon = $derived(
    {
      available: Circle,
      assigned: CircleUser,
      waiting: CirclePause,
      blocked: Lock,
      running: CirclePlay,
      completed: CircleCheck,
      removed: CircleDashed,
      deleted: CircleX,
    }[state],
  );
</script>

<span data-state={state} role="img" aria-label={STATE_NAMES[state]}><Icon size={13} /></span>

<style>
  span {
    display: inline-flex;
    color: var(--state);
  }
</style>
