<script lang="ts">
  import EyeOff from "@lucide/svelte/icons/eye-off";

  import { commands } from "../api/bindings";
  import { PLANS_HREF, route } from "../lib/route.svelte";
  import { attempt, toasts } from "../shell/toasts.svelte";

  let { project }: { project: string } = $props();

  function remove(): void {
    const removed = project;
    route.go(PLANS_HREF);
    attempt(async () => {
      await commands.removePlan(removed);
      toasts.notice(`No longer watching ${removed}. Open its folder to bring it back.`);
    });
  }
</script>

<button
  class="button icon muted"
  aria-label="Stop watching this project"
  title="Stop watching this project"
  onclick={remove}
>
  <EyeOff size={14} />
</button>
