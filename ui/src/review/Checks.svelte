<script lang="ts">
  import type { Check } from "../api/bindings";
  import Code from "../components/Code.svelte";
  import Dialog from "../components/Dialog.svelte";
  import { counted, dotted, fullTime } from "../lib/format";
  import { sessionHref } from "../lib/route.svelte";

  let { checks }: { checks: Check[] } = $props();

  let shown: Check | undefined = $state.raw();
  let open = $state(false);

  const verdict = ({ passed }: Check): string => (passed === null ? "unknown" : passed ? "passed" : "failed");
  const since = ({ editsAfter }: Check): string =>
    editsAfter > 0 ? `${counted(editsAfter, "edit")} since` : "";
</script>

<ul aria-label="Checks">
  {#each checks.toReversed() as check, at (at)}
    <li>
      <button class="entry" title={check.command} onclick={() => ((shown = check), (open = true))}>
        <span class="mono clip">{check.command}</span>
        <span class="muted clip">
          <span class={{ good: check.passed, bad: check.passed === false }}>
            {check.passed === null ? "?" : check.passed ? "✓" : "✕"}
            {verdict(check)}
          </span>
          {since(check) && `· ${since(check)}`}
        </span>
      </button>
    </li>
  {/each}
</ul>
{#if shown}
  <Dialog title="The check's last run" bind:open>
    <div class="run">
      <Code text={shown.command} language="bash" />
      <p class="muted">
        {dotted(verdict(shown), since(shown), fullTime(shown.timestamp))} ·
        <a class="link" href={sessionHref(shown.sessionId, "messages", { at: shown.message })}>
          Show in Messages
        </a>
      </p>
      {#if shown.passed === null}
        <p class="muted">
          Its own exit code is not in the log, as after a pipe, and its output shows no failure.
        </p>
      {/if}
      <div class="card output"><Code text={shown.output || "It printed nothing."} /></div>
    </div>
  </Dialog>
{/if}

<style>
  .entry {
    display: grid;
    width: 100%;
    padding: 4px 12px;
    font-size: 12px;
  }

  .entry:hover {
    background: var(--hover);
  }

  .run {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 10px;
    width: min(720px, 80vw);
  }

  .output {
    padding: 10px 12px;
  }
</style>
