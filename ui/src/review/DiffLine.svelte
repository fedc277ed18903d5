<script lang="ts">
  import type { Line } from "./rows";

  interface Props {
    line: Line | undefined;
    /** Side by side, each side shows its own number alone. */
    side: "old" | "new" | "both";
    oncomment?: (line: Line) => void;
  }

  let { line, side, oncomment }: Props = $props();

  const sign = $derived(line?.code[0]);
</script>

<div class={["line mono", { added: sign === "+", removed: sign === "-", none: !line }]}>
  {#if line}
    <svelte:element
      this={oncomment ? "button" : "span"}
      class="numbers muted"
      role={oncomment && "button"}
      tabindex="-1"
      title={oncomment && "Comment on this line (c)"}
      aria-label={oncomment &&
        (line.new || line.old ? `Comment on line ${line.new || line.old}` : "Comment on this line")}
      onclick={() => oncomment?.(line)}
    >
      {#if side !== "new"}<span>{line.old || ""}</span>{/if}
      {#if side !== "old"}<span>{line.new || ""}</span>{/if}
      <span class="sign">{sign}</span>
    </svelte:element>
    <span class="code grow">
      <!-- eslint-disable-next-line svelte/no-at-html-tags -- highlight escapes its input -->
      {@html line.html()}{#if line.lacksBreak}<span
          class="mark muted"
          title="No line break at the end of the file"
        >
          ⊘
        </span>{/if}
    </span>
  {/if}
</div>

<style>
  .line {
    display: flex;
    flex: 1;
    min-width: 0;
    min-height: 19px;
    line-height: 19px;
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

  .none {
    background: var(--panel);
  }

  .numbers {
    display: flex;
    flex: none;
    font-size: 11px;
    -webkit-user-select: none;
    user-select: none;
  }

  button.numbers:hover {
    background: color-mix(in srgb, var(--blue) 18%, transparent);
  }

  .numbers span {
    width: 38px;
    text-align: right;
  }

  .numbers .sign {
    width: 24px;
    color: var(--tint);
    text-align: center;
  }

  .code {
    white-space: pre-wrap;
    overflow-wrap: anywhere;
    tab-size: 4;
  }

  .mark {
    margin-left: 6px;
    -webkit-user-select: none;
    user-select: none;
  }
</style>
