<!-- @component One item of Now: two lines that open it, its figures, and its buttons. -->
<script lang="ts">
  import X from "@lucide/svelte/icons/x";
  import type { Snippet } from "svelte";

  import { dismiss } from "./states";

  interface Props {
    /** By which it is dismissed. */
    key: string;
    title: string;
    href: string | undefined;
    mark: Snippet;
    about: Snippet;
    progress?: { done: number; total: number; href: string };
    /** Its second line is not cut short. */
    isPressing?: boolean;
    /** It cannot be dismissed. */
    isKept?: boolean;
    /** It stands before the figures. */
    aside?: Snippet;
    figure?: Snippet;
    buttons?: Snippet;
  }

  let { key, title, href, mark, about, progress, isPressing, isKept, aside, figure, buttons }: Props =
    $props();
</script>

<li class="row" data-key={key}>
  {@render mark()}
  <!-- With nothing to open, it still takes the focus, for the keys that act on a row. -->
  <a class="words grow" {href} tabindex="0" data-row>
    <span class="title clip">{title}</span>
    <span class={["muted", isPressing ? "whole" : "clip"]}>{@render about()}</span>
  </a>
  {@render aside?.()}
  {#if progress}
    <a
      class="progress row mono muted"
      href={progress.href}
      aria-label="Board: {progress.done}/{progress.total} done"
    >
      <progress aria-hidden="true" value={progress.done} max={progress.total}></progress>
      <span>{progress.done}/{progress.total}</span>
    </a>
  {/if}
  <span class="figure mono muted">{@render figure?.()}</span>
  <span class="buttons row">
    {@render buttons?.()}
    {#if !isKept}<button
        class="quiet-button"
        aria-label="Dismiss"
        title="Dismiss (x)"
        onclick={() => dismiss([key], `“${title}”`)}
        data-dismiss
      >
        <X size={14} />
      </button>{/if}
  </span>
</li>

<style>
  li {
    gap: 6px;
    padding: 0 8px 0 14px;
  }

  li:hover {
    background: color-mix(in srgb, var(--hover) 45%, transparent);
  }

  .words {
    display: grid;
    padding: 9px 8px;
    border-radius: 6px;
  }

  .whole {
    overflow-wrap: anywhere;
  }

  .title {
    font-size: 13.5px;
    font-weight: 550;
  }

  .progress {
    flex: none;
    padding: 4px;
  }

  .progress:hover {
    color: var(--text);
  }

  .progress span {
    min-width: 38px;
  }

  progress {
    width: clamp(36px, 7vw, 96px);
  }

  .figure {
    flex: none;
    width: 68px;
    text-align: right;
    white-space: nowrap;
  }

  .buttons {
    flex: none;
    justify-content: end;
    gap: 0;
    min-width: 60px;
  }

  /* One row's Answer button must not put its figures out of line with the others'. */
  @media (width >= 1000px) {
    :global(ul:has(.button[data-request])) .buttons {
      min-width: 134px;
    }
  }

  @media (width < 1000px) {
    progress {
      display: none;
    }

    .progress span {
      min-width: 0;
    }
  }

  /* The figures and the buttons go below the words. */
  @media (width < 560px) {
    li {
      flex-wrap: wrap;
      gap: 0 6px;
    }

    .words {
      flex-basis: calc(100% - 24px);
      padding-bottom: 0;
    }

    .figure {
      width: auto;
      margin-left: auto;
    }

    .buttons {
      min-width: 0;
    }
  }
</style>
