/** Turns patches into the rows of one long list. */
import type { Comment, FileChange } from "../api/bindings";
import { highlightLines, languageOf } from "../lib/highlight";

/** So many lines are highlighted at once, when the first of them comes on screen. */
const BATCH = 200;

export interface Line {
  /** As the patch has it, with its sign. */
  code: string;
  /** Its numbers before and after. 0 where it has none, or its place is not known. */
  old: number;
  new: number;
  lacksBreak: boolean;
  html: () => string;
}

export type Row = { file: FileChange } & (
  | { kind: "file" }
  | { kind: "hunk"; number: number }
  /** Side by side, a row has two places. */
  | { kind: "lines"; lines: (Line | undefined)[] }
);

function highlighter(path: string): (code: string) => () => string {
  const codes: string[] = [];
  const batches: (string[] | undefined)[] = [];
  return (code) => {
    const at = codes.push(code.slice(1).replace(/\r$/, "")) - 1;
    const batch = Math.floor(at / BATCH);
    return () => {
      batches[batch] ??= highlightLines(codes.slice(batch * BATCH, (batch + 1) * BATCH), languageOf(path));
      return batches[batch][at % BATCH] ?? "";
    };
  };
}

function linesOf(hunk: string, path: string): Line[] {
  const [header = "", ...rest] = hunk.split("\n");
  const [, firstOld, firstNew] = /^ -(\d+)\S* \+(\d+)/.exec(header) ?? [];
  let [old, fresh] = [Number(firstOld), Number(firstNew)];
  const [oldSide, newSide] = [highlighter(path), highlighter(path)];
  const lines: Line[] = [];
  for (const code of rest.filter(Boolean)) {
    const last = lines.at(-1);
    if (code.startsWith("\\")) {
      if (last) last.lacksBreak = true;
      continue;
    }
    const before = code.startsWith("+") ? undefined : oldSide(code);
    lines.push({
      code,
      old: before ? old++ || 0 : 0,
      new: code.startsWith("-") ? 0 : fresh++ || 0,
      lacksBreak: false,
      html: before && code.startsWith("-") ? before : newSide(code),
    });
  }
  return lines;
}

/** Each removed line beside the added line that takes its place. */
function paired(lines: Line[]): (Line | undefined)[][] {
  const pairs: (Line | undefined)[][] = [];
  let free = 0;
  for (const line of lines) {
    if (line.code.startsWith("-")) pairs.push([line, undefined]);
    else if (line.code.startsWith("+")) (pairs[free++] ??= [undefined, undefined])[1] = line;
    else free = pairs.push([line, line]);
  }
  return pairs;
}

export function rowsOf(files: FileChange[], isSplit: boolean): Row[] {
  return files.flatMap((file): Row[] => {
    const hunks = file.patch.split("\n@@").slice(1);
    // A file that is all new or all gone has nothing to set beside it.
    const hasTwoSides = isSplit && file.added > 0 && file.removed > 0;
    const ofHunk = (hunk: string, number: number): Row[] => {
      const lines = linesOf(hunk, file.path);
      const places = hasTwoSides ? paired(lines) : lines.map((line) => [line]);
      return [
        { file, kind: "hunk", number },
        ...places.map((lines): Row => ({ file, kind: "lines", lines })),
      ];
    };
    return [{ file, kind: "file" }, ...(hunks.length > 0 ? hunks : [""]).flatMap(ofHunk)];
  });
}

/** An empty comment on a line. */
export function commentOn(path: string, line: Line): Comment {
  return { path, line: line.new || line.old, code: line.code.slice(0, 500), text: "" };
}

export function keyOf({ path, line, code }: Comment): string {
  return `${path}\n${line}\n${code}`;
}
