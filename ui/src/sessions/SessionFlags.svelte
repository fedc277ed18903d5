<!-- @component What is amiss with a session, if anything. -->
<script lang="ts">
  import TriangleAlert from "@lucide/svelte/icons/triangle-alert";

  import type { SessionSummary } from "../api/bindings";
  import { counted } from "../lib/format";

  let { session }: { session: SessionSummary } = $props();
</script>

{#if session.removed}
  <span class="chip" title="The agent's files are gone. What Yardlight had read of them is kept">
    files gone
  </span>
{/if}
{#if session.approximate}
  <span class="chip" title="Some prompts were found in the API history alone">approximate</span>
{/if}
{#if session.problems.length > 0}
  <span class="chip">
    <span class="row bad"><TriangleAlert size={11} /></span>{counted(session.problems.length, "problem")}
  </span>
{/if}
