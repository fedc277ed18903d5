<!-- @component One dated note. -->
<script lang="ts">
  import type { Snippet } from "svelte";

  import type { ThreadEntry } from "../api/bindings";
  import Typed from "../components/Typed.svelte";
  import { clock } from "../lib/clock.svelte";
  import { dayAndTime, fullTime } from "../lib/format";
  import { route, sessionHref } from "../lib/route.svelte";

  let { entry, children }: { entry: ThreadEntry; children?: Snippet } = $props();

  const { timestamp, origin, text } = $derived(entry);
  const isSought = $derived(timestamp === route.params.note);
</script>

<article
  aria-current={isSought || undefined}
  {@attach (note) => void (isSought && note.scrollIntoView({ block: "center" }))}
>
  <p class="row muted">
    {#if timestamp !== null}<time class="mono" title={fullTime(timestamp)}>
        {dayAndTime(timestamp, clock.now)}
      </time>{/if}
    {@render children?.()}
    {#if origin}
      <a class="link clip" href={sessionHref(origin.sessionId, "messages", { subtask: origin.subtaskIndex })}>
        from “{origin.sessionTitle}” #{origin.subtaskIndex}
      </a>
    {/if}
  </p>
  <Typed {text} lines={14} />
</article>

<style>
  article {
    padding-left: 12px;
    border-left: 2px solid var(--line);
  }

  [aria-current] {
    border-color: var(--blue);
  }

  time {
    flex: none;
    font-size: 11.5px;
  }
</style>
