import { expect, test } from "vitest";

import type { FileChange } from "../api/bindings";
import { rowsOf } from "./rows";

const patch = `diff --git a/a.js b/a.js
--- a/a.js
+++ b/a.js
@@ -7,4 +7,3 @@
 /* <b>
-one
-two
+three
 end */
\\ No newline at end of file
@@ @@
+somewhere
`;
const file = { path: "a.js", added: 2, removed: 2, patch } as FileChange;
const linesOf = (isSplit: boolean) =>
  rowsOf([file], isSplit).flatMap((row) => (row.kind === "lines" ? [row.lines] : []));

test("lines are numbered where their place is known, and paired side by side", () => {
  const shown = linesOf(true).map((pair) =>
    pair.map((line) => line && `${line.old} ${line.new} ${line.code}`),
  );
  expect(shown).toEqual([
    ["7 7  /* <b>", "7 7  /* <b>"],
    ["8 0 -one", "0 8 +three"],
    ["9 0 -two", undefined],
    ["10 9  end */", "10 9  end */"],
    [undefined, "0 0 +somewhere"],
  ]);
});

test("a comment keeps its colour over several lines, and text stays text", () => {
  const [first, , , added, last] = linesOf(false).flat();
  expect(first?.html()).toBe('<span class="hljs-comment">/* &lt;b&gt;</span>');
  expect([added?.html(), last?.lacksBreak]).toEqual(['<span class="hljs-comment">three</span>', true]);
});
