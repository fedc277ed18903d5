/** What was searched for, in the message that a hit opens. */
import { getContext, setContext } from "svelte";

import type { Piece } from "../api/bindings";

const KEY = Symbol();
const MOST_MARKS = 500;

/** The first is where to look, and the others are marked as well. */
export type Sought = RegExp[];

/** For the address: the matches with all that lies between them, and then each alone, a line for each. */
export function marksOf(pieces: Piece[]): string {
  const isMatch = ({ matched }: Piece): boolean => matched;
  const span = pieces.slice(pieces.findIndex(isMatch), pieces.findLastIndex(isMatch) + 1);
  const texts = [span.map(({ text }) => text).join(""), ...pieces.filter(isMatch).map(({ text }) => text)];
  return [...new Set(texts.map((text) => text.trim()))].join("\n");
}

export function soughtOf(marks: string | undefined): Sought {
  const pattern = (text: string): RegExp =>
    new RegExp(text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&").replace(/\s+/g, "\\s+"), "gi");
  return (marks ?? "")
    .split("\n")
    .filter((text) => text.trim())
    .map(pattern);
}

/** Where the best of them is. -1 if none is. */
export function placeIn(text: string, sought: Sought): number {
  return sought.map((pattern) => text.search(pattern)).find((at) => at >= 0) ?? -1;
}

export function provideSought(sought: () => Sought): void {
  setContext(KEY, sought);
}

export function useSought(): () => Sought {
  return getContext<(() => Sought) | undefined>(KEY) ?? (() => []);
}

/** The matches in an element's text, which may run across its children. The best comes first. */
export function rangesIn(element: Element, sought: Sought): Range[] {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const nodes: [Node, number][] = [];
  let text = "";
  while (walker.nextNode()) {
    nodes.push([walker.currentNode, text.length]);
    text += walker.currentNode.textContent;
  }
  const point = (at: number, isEnd: boolean): [Node, number] => {
    const [node, start] = nodes.findLast(([, start]) => (isEnd ? start < at : start <= at)) ?? [element, at];
    return [node, at - start];
  };
  const found = sought.flatMap((pattern) => [...text.matchAll(pattern)].slice(0, MOST_MARKS));
  return found.map(({ index, 0: match }) => {
    const range = new Range();
    range.setStart(...point(index, false));
    range.setEnd(...point(index + match.length, true));
    return range;
  });
}
