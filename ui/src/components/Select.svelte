<!-- @component A native select that looks the same in every webview. -->
<script lang="ts">
  import ChevronDown from "@lucide/svelte/icons/chevron-down";

  interface Props {
    label: string;
    value: string;
    /** Each value, with its name. */
    options: [string, string][];
    onchange: (value: string) => void;
  }

  let { label, value, options, onchange }: Props = $props();
</script>

<span>
  <select
    class="field clip"
    aria-label={label}
    {value}
    onchange={(event) => onchange(event.currentTarget.value)}
  >
    {#each options as [option, name] (option)}<option value={option}>{name}</option>{/each}
  </select>
  <ChevronDown size={14} />
</span>

<style>
  span {
    display: inline-flex;
    align-items: center;
  }

  select {
    max-width: 150px;
    padding-right: 26px;
    appearance: none;
    cursor: pointer;
  }

  span :global(svg) {
    margin: 0 8px 0 -22px;
    color: var(--muted);
    pointer-events: none;
  }
</style>
