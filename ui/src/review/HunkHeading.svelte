<!-- @component Says which prompt led to a hunk, and what the agent said of it. -->
<script lang="ts">
  import type { EditOrigin } from "../api/bindings";
  import { sessionHref } from "../lib/route.svelte";

  let {
    origins,
    sessionId,
    isUnexplained,
  }: { origins: EditOrigin[]; sessionId: string; isUnexplained: boolean } = $props();

  const MOST_SHOWN = 3;

  /** The last call under each prompt. */
  const shown = $derived(
    [...new Map(origins.map((it) => [`${it.sessionId}/${it.subtask}`, it])).values()].slice(-MOST_SHOWN),
  );
</script>

<!-- svelte-ignore a11y_no_static_element_interactions (it is a row, and Enter follows its link) -->
<div
  class="hunk muted"
  data-row
  tabindex="-1"
  onkeydown={(event) =>
    event.key === "Enter" &&
    event.target === event.currentTarget &&
    event.currentTarget.querySelector("a")?.click()}
>
  {#each shown as origin (origin)}
    <a
      class="clip"
      href={sessionHref(origin.sessionId, "messages", { at: origin.message })}
      title={[`You: ${origin.prompt}`, origin.explanation && `Agent: ${origin.explanation}`]
        .filter(Boolean)
        .join("\n\n")}
      tabindex="-1"
    >
      <span class="link clip">
        {origin.sessionId === sessionId ? `#${origin.subtask} ${origin.prompt}` : origin.sessionTitle}
      </span>
      <span class="grow clip">{origin.explanation?.replace(/`|\*\*/g, "")}</span>
    </a>
  {/each}
  {#if isUnexplained}
    <p title="A person or a command may have changed it">
      No logged edit explains {shown.length > 0 ? "some of these lines" : "this"}.
    </p>
  {/if}
</div>

<style>
  .hunk {
    padding: 4px 12px;
    background: color-mix(in srgb, var(--blue) 6%, transparent);
    font-size: 12px;
  }

  a {
    display: flex;
    gap: 10px;
  }

  .link {
    max-width: 45%;
  }
</style>
