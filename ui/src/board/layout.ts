/** Places a graph's nodes and edges, from left to right. dagre turns an edge of each cycle round to do so. */
import { Graph, layout as layOut } from "@dagrejs/dagre";

export const NODE = { width: 140, height: 40 };
const MARGIN = 14;

interface Point {
  x: number;
  y: number;
}

interface Layout {
  width: number;
  height: number;
  /** The top left corner of each node that has an edge. */
  nodes: Map<string, Point>;
  /** An SVG path for each edge, in the order given. */
  paths: string[];
}

export function layout(edges: [string, string][]): Layout {
  const graph = new Graph();
  graph.setGraph({ rankdir: "LR", nodesep: 8, edgesep: 6, ranksep: 28, marginx: MARGIN, marginy: MARGIN });
  // dagre keeps nodes in plain objects, where a name like "constructor" is taken.
  const ids = [...new Set(edges.flat())];
  const name = (id: string): string => `n${ids.indexOf(id)}`;
  for (const id of ids) graph.setNode(name(id), { ...NODE });
  for (const [from, to] of edges) if (from !== to) graph.setEdge(name(from), name(to), {});
  layOut(graph);

  const centre = (id: string): Point => graph.node(name(id)) as Point;
  const path = ([from, to]: [string, string]): string => {
    const [start, end] = [centre(from), centre(to)];
    if (from === to) return `M${start.x - 12},${start.y - NODE.height / 2} c0,-16 24,-16 24,0`;
    const side = (Math.sign(end.x - start.x) * NODE.width) / 2;
    const { points } = graph.edge(name(from), name(to)) as { points: Point[] };
    // Every second point is where the edge passes a column of nodes, which it must clear.
    const passes = points.slice(1, -1).filter((_, at) => at % 2 === 1);
    const stops = passes.flatMap(({ x, y }) => [
      { x: x - side, y },
      { x: x + side, y },
    ]);
    return curve([{ x: start.x + side, y: start.y }, ...stops, { x: end.x - side, y: end.y }]);
  };
  const { width = 0, height = 0 } = graph.graph() as { width?: number; height?: number };
  const corner = (id: string): [string, Point] => [
    id,
    { x: centre(id).x - NODE.width / 2, y: centre(id).y - NODE.height / 2 },
  ];
  return { width, height, nodes: new Map(ids.map(corner)), paths: edges.map(path) };
}

function curve(points: Point[]): string {
  const step = ({ x, y }: Point, at: number): string => {
    const before = points[at - 1];
    return before ? `C${(before.x + x) / 2},${before.y} ${(before.x + x) / 2},${y} ${x},${y}` : `M${x},${y}`;
  };
  return points.map(step).join(" ");
}
