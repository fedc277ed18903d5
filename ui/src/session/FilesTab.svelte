<script lang="ts">
  import type { SessionDetail } from "../api/bindings";
  import Select from "../components/Select.svelte";
  import { route, sessionHref } from "../lib/route.svelte";
  import Review from "../review/Review.svelte";

  let { session }: { session: SessionDetail } = $props();

  const subtask = $derived(route.number("subtask"));
  const branch = $derived(route.params.branch !== undefined);
  const chosen = $derived(branch ? "branch" : String(subtask ?? ""));
  const prompts = $derived(
    session.subtasks
      .filter((it) => it.toolCallCount > 0 || it.subtaskIndex === subtask)
      .map((it): [string, string] => [
        String(it.subtaskIndex),
        `#${it.subtaskIndex} ${it.prompt.slice(0, 60)}`,
      ]),
  );

  function choose(value: string): void {
    route.go(sessionHref(session.id, "files", value === "branch" ? { branch: true } : { subtask: value }));
  }
</script>

{#key chosen}
  <Review {session} query={{ subtask: branch ? undefined : subtask, branch }}>
    {#snippet scope()}
      <Select
        label="Changes of"
        value={chosen}
        options={[["", "Whole session"], ["branch", "Branch, by git"], ...prompts]}
        onchange={choose}
      />
    {/snippet}
  </Review>
{/key}
