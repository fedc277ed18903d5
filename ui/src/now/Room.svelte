<!-- @component When a session can go on after a limit, or else how full its context is. -->
<script lang="ts">
  import type { SessionState } from "../api/bindings";
  import { clock } from "../lib/clock.svelte";
  import { dayAndTime, number, shortNumber } from "../lib/format";

  let { session }: { session: SessionState } = $props();

  const { resumesAt, context } = $derived(session);
</script>

{#if resumesAt}
  <span class="chip" title="It has hit a limit of its subscription">
    can go on {Date.parse(resumesAt) <= clock.now ? "now" : dayAndTime(resumesAt, clock.now)}
  </span>
{:else if context?.window}
  {const share = $derived(Math.min(100, Math.floor((100 * context.tokens) / context.window)))}
  <span
    class={["context mono", share >= 85 ? "bad" : "muted"]}
    title="Its context held {number(context.tokens)} of {number(
      context.window,
    )} tokens at its last request.{context.isReported
      ? ''
      : ' That is the most that the model takes, and the agent may use less.'}"
  >
    ctx {context.isReported ? "" : "≥"}{share}%
  </span>
{:else if context}
  <span
    class="context mono muted"
    title="The tokens in its context at its last request. How many fit is not known."
  >
    ctx {shortNumber(context.tokens)}
  </span>
{/if}

<style>
  .context {
    flex: none;
    white-space: nowrap;
  }
</style>
