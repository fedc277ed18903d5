<!-- @component A bar for each row, stacked by how its cost is known or by its kinds of token. -->
<script lang="ts">
  import type { UsageRow } from "../api/bindings";
  import { cost, shortNumber } from "../lib/format";

  interface Props {
    /** `undefined` is a stretch of time with no request. */
    rows: (UsageRow | undefined)[];
    showsTokens: boolean;
    hrefOf: (row: UsageRow) => string | undefined;
  }

  let { rows, showsTokens, hrefOf }: Props = $props();

  /** More bars leave no room for a name under each. */
  const MOST_NAMED = 12;
  const NAME_PIXELS = 72;

  let width = $state(0);

  type Layer = [name: string, look: string, amount: (row: UsageRow) => number];
  const COSTS: Layer[] = [
    ["Logged", "solid", (row) => row.loggedUsd ?? 0],
    ["Estimated", "striped", (row) => row.estimatedUsd ?? 0],
  ];
  const TOKENS: Layer[] = [
    ["Input", "solid", (row) => row.tokens.input],
    ["Output", "output", (row) => row.tokens.output],
    ["Cache writes", "striped", (row) => row.tokens.cacheWrite],
    ["Cache reads", "faint", (row) => row.tokens.cacheRead],
  ];

  const layers = $derived(showsTokens ? TOKENS : COSTS);
  const describe = $derived(showsTokens ? shortNumber : cost);
  const most = $derived(
    Math.max(...rows.map((row) => (row ? layers.reduce((sum, [, , of]) => sum + of(row), 0) : 0))),
  );
  const hasUnpriced = (row: UsageRow | undefined): boolean =>
    !showsTokens && (row?.unpricedRequests ?? 0) > 0;
</script>

<!-- The table below has the same figures and links. -->
<figure class="card" aria-hidden="true">
  <figcaption class="row wrap muted">
    <span class="grow">
      {#if most > 0}Tallest bar: <span class="mono">{describe(most)}</span>{/if}
    </span>
    {#each layers as [name, look] (name)}<span class="key row"><i class={look}></i>{name}</span>{/each}
    {#if rows.some(hasUnpriced)}<span class="key">? Has unpriced requests</span>{/if}
  </figcaption>
  <div class="bars" bind:clientWidth={width}>
    {#each rows as row, at (at)}
      <a
        href={row && hrefOf(row)}
        tabindex="-1"
        title={row &&
          [row.label, ...layers.map(([name, , of]) => `${name}: ${describe(of(row))}`)].join("\n")}
      >
        {#each row && most > 0 ? layers : [] as [name, look, of] (name)}
          {#if row && of(row) > 0}<i class={look} style:height="{(88 * of(row)) / most}%"></i>{/if}
        {/each}
        {#if hasUnpriced(row)}<span class="muted">?</span>{/if}
      </a>
    {/each}
  </div>
  {#if rows.length <= Math.min(MOST_NAMED, width / NAME_PIXELS)}
    <p class="names muted">
      {#each rows as row, at (at)}<span class="clip" title={row?.label}>{row?.label}</span>{/each}
    </p>
  {:else}
    <p class="row muted">
      <span class="grow clip">{rows[0]?.label}</span><span class="clip">{rows.at(-1)?.label}</span>
    </p>
  {/if}
</figure>

<style>
  figure {
    margin: 0;
    padding: 10px 14px 8px;
    font-size: 11.5px;
  }

  .key {
    gap: 5px;
    margin-left: 8px;
  }

  .key i {
    width: 10px;
    height: 10px;
  }

  .bars {
    display: flex;
    height: 150px;
    margin-bottom: 4px;
    border-bottom: 1px solid var(--line-strong);
  }

  .names {
    display: grid;
    grid-auto-columns: minmax(0, 1fr);
    grid-auto-flow: column;
    text-align: center;
  }

  .names span {
    padding: 0 3px;
  }

  a {
    display: flex;
    flex: 1;
    flex-direction: column-reverse;
    align-items: center;
    min-width: 0;
  }

  a[href]:hover {
    background: var(--hover);
  }

  a i {
    width: min(78%, 72px);
    min-height: 1px;
  }

  .solid {
    background: var(--blue);
  }

  .striped {
    background: repeating-linear-gradient(
      135deg,
      var(--blue) 0 1.5px,
      color-mix(in srgb, var(--blue) 35%, transparent) 1.5px 5px
    );
  }

  .output {
    background: var(--violet);
  }

  .faint {
    background: color-mix(in srgb, var(--blue) 20%, transparent);
  }
</style>
