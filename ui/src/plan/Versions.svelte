<!-- @component Says who wrote the text in the form, and offers the versions that it replaced. -->
<script lang="ts">
  import type { Drafted } from "../api/bindings";
  import { cost, counted } from "../lib/format";
  import { unsent } from "./unsent.svelte";

  interface Props {
    unsentKey: string;
    drafted: Drafted | undefined;
    disabled: boolean;
  }

  let { unsentKey, drafted, disabled }: Props = $props();

  const { typed, others } = $derived(unsent.get(unsentKey));
  const own = $derived(typed === null ? undefined : others.findLast((other) => other.typed === null));
  const costOf = ({ totalCost, isCostEstimated }: Drafted["telemetry"]): string =>
    totalCost === null ? "" : ` (${isCostEstimated ? "about " : ""}${cost(totalCost)})`;
  const rest = $derived(others.filter((other) => other !== own).toReversed());
</script>

{#if typed !== null}
  <p class="muted">
    Drafted by {drafted
      ? `${drafted.telemetry.modelUsed}, with ${counted(drafted.telemetry.totalTokens, "token")}${costOf(drafted.telemetry)}`
      : "a model"}.
    {#if own}
      Edit it, or
      <button type="button" class="link" {disabled} onclick={() => unsent.replace(unsentKey, own)}>
        go back to your own text
      </button>.
    {/if}
    {drafted?.warnings.join(" ")}
  </p>
{/if}
{#if rest.length > 0}
  <ul aria-label="Earlier versions">
    {#each rest as version, at (at)}
      <li class="row muted">
        <span class="chip">{version.typed === null ? "Your text" : "Earlier draft"}</span>
        <span class="text grow">{version.text}</span>
        <button
          type="button"
          class="button small"
          {disabled}
          onclick={() => unsent.replace(unsentKey, version)}
        >
          Use this
        </button>
      </li>
    {/each}
  </ul>
{/if}

<style>
  .text {
    max-height: 6em;
    overflow-y: auto;
    white-space: pre-wrap;
  }

  ul {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 4px;
  }
</style>
