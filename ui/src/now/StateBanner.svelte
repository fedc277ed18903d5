<!-- @component Heads a session with what it is doing. To be shown it finished is to have seen that. -->
<script lang="ts">
  import { STATE_NAMES, commands, type SessionState } from "../api/bindings";
  import { stopwatch } from "../lib/clock.svelte";
  import { elapsed } from "../lib/format";
  import { attempt } from "../shell/toasts.svelte";
  import Reason from "./Reason.svelte";
  import Room from "./Room.svelte";
  import StateMark from "./StateMark.svelte";
  import { isLive } from "./states";
  import WayBack from "./WayBack.svelte";
  import WholeRequest from "./WholeRequest.svelte";

  let { session: standing }: { session: SessionState } = $props();

  const hasEnded = $derived(standing.state === "finished" || standing.state === "failed");

  // Being seen makes it idle, but the person has come to read how it ended.
  let ended: SessionState | undefined;
  const session = $derived.by(() => {
    if (standing.state !== "idle") ended = hasEnded ? standing : undefined;
    return ended ?? standing;
  });

  let hasFocus = $state(document.hasFocus());

  const id = $derived(session.id);

  $effect(() => {
    if (hasEnded && hasFocus) attempt(() => commands.markSeen(id));
  });
</script>

<svelte:window onfocus={() => (hasFocus = true)} onblur={() => (hasFocus = false)} />

<!-- It keeps its place in every state, so that the list below never jumps. -->
<div class="card row" data-standing={session.state}>
  <StateMark state={session.state} />
  <p class="grow clip">
    <strong>{STATE_NAMES[session.state]}</strong>
    {#if session.state !== "idle"}<span class="muted">· <Reason {session} /></span>{/if}
  </p>
  <Room {session} />
  {#if isLive(session.state)}<span class="mono muted">
      {elapsed((stopwatch.now - Date.parse(session.since)) / 1000)}
    </span>{/if}
  <WholeRequest {session} isInRow={false} />
  {#if session.state !== "unknown"}<WayBack {session} withWords />{/if}
</div>

<style>
  div {
    height: 36px;
    margin-top: 4px;
    padding: 0 6px 0 12px;
  }

  [data-standing="needsYou"] {
    border-color: var(--amber-mark);
  }

  strong {
    font-weight: 550;
  }

  @media (width < 700px) {
    div :global(.context) {
      display: none;
    }
  }
</style>
