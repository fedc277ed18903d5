<!-- @component The diffs of all files, one after another. -->
<script lang="ts">
  import type { Comment, EditOrigin, FileChange } from "../api/bindings";
  import VirtualList from "../components/VirtualList.svelte";
  import CommentBox from "./CommentBox.svelte";
  import type { Comments } from "./comments.svelte";
  import DiffLine from "./DiffLine.svelte";
  import FileHeading from "./FileHeading.svelte";
  import HunkHeading from "./HunkHeading.svelte";
  import { commentOn, keyOf, type Line, type Row, rowsOf } from "./rows";

  interface Props {
    sessionId: string;
    files: FileChange[];
    origins: EditOrigin[];
    isSplit?: boolean;
    comments?: Comments;
    rememberAs?: string;
    /** The file at the top, or the one that was stepped to. */
    onfile?: (file: FileChange) => void;
  }

  let { sessionId, files, origins, isSplit = false, comments, rememberAs, onfile }: Props = $props();

  const rows = $derived(rowsOf(files, isSplit));
  const commentsOn = ({ file, ...row }: Row): Comment[] =>
    row.kind === "lines"
      ? [...new Set(row.lines)].flatMap((line) => (line ? [commentOn(file.path, line)] : []))
      : [];
  /** The comments whose lines are not in this diff. */
  const adrift = $derived.by(() => {
    const all = [...(comments?.all.values() ?? [])];
    const paths = new Set(all.map(({ path }) => path));
    const shown = new Set(
      rows.flatMap((row) => (paths.has(row.file.path) ? commentsOn(row).map(keyOf) : [])),
    );
    return all.filter((comment) => !shown.has(keyOf(comment)));
  });
  const homeOf = ({ path }: Comment): FileChange | undefined =>
    files.find((file) => file.path === path) ?? files[0];

  let list: VirtualList | undefined = $state();

  function focusedRow(): number | undefined {
    const index = Number(document.activeElement?.closest<HTMLElement>("[data-index]")?.dataset.index);
    const [first, last] = list?.visible() ?? [0, 0];
    return index >= first - 1 && index <= last + 1 ? index : undefined;
  }

  function goTo(index: number): void {
    const row = rows[index];
    if (!row) return;
    list?.keepFocusOn(index);
    list?.scrollTo(rows[index - 1]?.kind === "file" ? index - 1 : index);
    onfile?.(row.file);
  }

  export function show(file: FileChange): void {
    goTo(rows.findIndex((row) => row.file === file));
  }

  export function step(kind: "file" | "hunk", by: 1 | -1): void {
    const from = focusedRow() ?? list?.visible()[0] ?? 0;
    const fits = (row: Row, index: number): boolean => row.kind === kind && (index - from) * by > 0;
    goTo(by > 0 ? rows.findIndex(fits) : rows.findLastIndex(fits));
  }

  /** On the line that has the focus, or else on the next one that was changed. */
  export function comment(): void {
    const focused = focusedRow();
    const from = focused ?? list?.visible()[0] ?? 0;
    const fits = (row: Row, index: number): boolean =>
      index >= from &&
      row.kind === "lines" &&
      (index === focused || row.lines.some((line) => line && !line.code.startsWith(" ")));
    const index = rows.findIndex(fits);
    const last = rows[index] && commentsOn(rows[index]).at(-1);
    if (!last) return;
    list?.startFrom(index);
    comments?.open(last);
  }

  function onscroll(): void {
    const row = rows[focusedRow() ?? list?.visible()[0] ?? 0];
    if (row) onfile?.(row.file);
  }
</script>

<VirtualList
  bind:this={list}
  label="Changes"
  count={rows.length}
  rowHeight={19}
  isTabStop
  {rememberAs}
  {onscroll}
>
  {#snippet row(index: number)}
    {const row = $derived(rows[index])}
    {#if row?.kind === "file"}
      <FileHeading file={row.file} />
      {#each adrift.filter((comment) => homeOf(comment) === row.file) as comment (keyOf(comment))}
        {#if comments}<CommentBox {comment} {comments} isAdrift />{/if}
      {/each}
    {:else if row?.kind === "hunk"}
      <HunkHeading
        isUnexplained={row.file.unexplainedHunks.includes(row.number)}
        {sessionId}
        origins={(row.file.origins[row.number] ?? []).flatMap((at) => origins[at] ?? [])}
      />
    {:else if row}
      <div class="lines" data-row tabindex="-1">
        {#each row.lines as line, at (at)}
          <DiffLine
            {line}
            side={row.lines.length === 1 ? "both" : at === 0 ? "old" : "new"}
            oncomment={comments && ((line: Line) => comments.open(commentOn(row.file.path, line)))}
          />
        {/each}
      </div>
      {#each commentsOn(row).flatMap((it) => comments?.all.get(keyOf(it)) ?? []) as comment (keyOf(comment))}
        {#if comments}<CommentBox {comment} {comments} />{/if}
      {/each}
    {/if}
  {/snippet}
</VirtualList>

<style>
  .lines {
    display: flex;
    gap: 1px;
  }
</style>
