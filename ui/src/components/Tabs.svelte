<script lang="ts">
  import { untrack } from "svelte";

  import { useKeys } from "../lib/keys.svelte";
  import { route } from "../lib/route.svelte";

  interface Props {
    label: string;
    tabs: { name: string; href: string; isCurrent: boolean }[];
  }

  let { label, tabs }: Props = $props();

  const goTo = (at: number) => (): void => route.go(tabs[at]?.href ?? location.hash);
  useKeys(Object.fromEntries(untrack(() => tabs).map((_, at) => [at + 1, goTo(at)])));

  let bar: HTMLElement | undefined = $state();
  const current = $derived(tabs.findIndex(({ isCurrent }) => isCurrent));
  // A number key changes the tab, and must not leave the focus on another.
  $effect(() => {
    const shown = bar?.querySelectorAll("a")[current];
    if (bar?.contains(document.activeElement)) shown?.focus();
  });
</script>

<nav bind:this={bar} aria-label={label}>
  {#each tabs as { name, href, isCurrent }, at (at)}
    <a {href} aria-current={isCurrent ? "page" : undefined}>{name}</a>
  {/each}
</nav>

<style>
  nav {
    display: flex;
    gap: 20px;
    margin-top: 4px;
    overflow-x: auto;
    box-shadow: inset 0 -1px var(--line);
    white-space: nowrap;
  }

  a {
    padding: 8px 0;
    border-bottom: 2px solid transparent;
    color: var(--muted);
  }

  a:hover,
  a[aria-current] {
    color: var(--text);
  }

  a[aria-current] {
    border-color: var(--text);
  }
</style>
