<script lang="ts">
  import Copy from "@lucide/svelte/icons/copy";

  import { commands, type ReportQuery } from "../api/bindings";
  import Markdown from "../components/Markdown.svelte";
  import Pending from "../components/Pending.svelte";
  import { Live } from "../lib/live.svelte";
  import { copy } from "../shell/actions.svelte";

  let { query }: { query: ReportQuery } = $props();

  // It is being read, so it stays as it was made.
  const report = new Live(
    () => commands.report({ ...query, since: query.since ?? "all" }),
    () => false,
  );
</script>

{#if report.value !== undefined}
  <section>
    <div class="row">
      <p class="grow muted">Made from the sessions' own words, with no model.</p>
      <button class="button" onclick={() => copy(report.value ?? "", "the report, as Markdown.")}>
        <Copy size={14} /> Copy
      </button>
    </div>
    <article class="card" aria-label="Report"><Markdown text={report.value} lines={2000} /></article>
  </section>
{:else}
  <Pending error={report.error} retry={report.reload} />
{/if}

<style>
  article {
    padding: 16px 20px;
  }
</style>
