<!-- @component Fills an empty screen with why it is empty, and what to do next. -->
<script lang="ts">
  import type { Snippet } from "svelte";

  let { title, children }: { title: string; children: Snippet } = $props();
</script>

<div class="notice">
  <h2>{title}</h2>
  {@render children()}
</div>

<style>
  .notice {
    display: grid;
    justify-items: center;
    gap: 10px;
    max-width: 540px;
    margin: auto;
    padding: 24px 24px 12vh;
    color: var(--muted);
    text-align: center;
    overflow-wrap: anywhere;
    text-wrap: balance;
  }

  h2 {
    color: var(--text);
    font-size: 15px;
    font-weight: 600;
  }

  .notice :global(.button:not(.primary)) {
    color: var(--text);
  }
</style>
