<script lang="ts">
  import type { Edit } from "../api/bindings";
  import { languageOf } from "../lib/highlight";
  import Clamped from "./Clamped.svelte";
  import Highlighted from "./Highlighted.svelte";

  let { edit, lines = 14 }: { edit: Edit; lines?: number } = $props();
</script>

<Clamped text={edit.diff} {lines}>
  {#snippet children(shown: string)}
    <div class="diff mono" role="group" aria-label="Changes to {edit.path}">
      {#each shown.split("\n") as line, number (number)}
        {#if line.startsWith("@@")}
          <div class="gap muted">{line.slice(2).trim() || "⋯"}</div>
        {:else}
          <div class={["line", { added: line[0] === "+", removed: line[0] === "-" }]}>
            <span class="sign">{line[0]}</span>
            <span class="grow"><Highlighted code={line.slice(1)} language={languageOf(edit.path)} /></span>
          </div>
        {/if}
      {/each}
    </div>
  {/snippet}
</Clamped>

<style>
  .line {
    display: flex;
    min-height: 18px;
  }

  .grow {
    white-space: pre-wrap;
    overflow-wrap: anywhere;
    tab-size: 4;
  }

  .sign {
    width: 26px;
    text-align: center;
    -webkit-user-select: none;
    user-select: none;
  }

  .gap {
    padding-left: 26px;
  }

  .added {
    --tint: var(--green);
  }

  .removed {
    --tint: var(--red);
  }

  .added,
  .removed {
    background: color-mix(in srgb, var(--tint) 10%, transparent);
  }

  .sign {
    color: var(--tint);
  }
</style>
