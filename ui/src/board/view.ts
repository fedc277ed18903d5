import type { Snippet } from "svelte";

import type { Board, Task, TaskGraph } from "../api/bindings";

/** What the columns and the graph need, whether of an agent's list or of a Taskmaster plan. */
export interface TaskView {
  /** The tasks that the filter lets through. */
  tasks: Task[];
  graph: TaskGraph;
  /** A plan's tasks have no owners and no times, and its graph has a tab of its own. */
  isPlan: boolean;
  selectedId: string | undefined;
  colourOf: (owner: string | null) => string;
  /** Opens a task's details, and leaves the rest of the screen as it is. */
  hrefOf: (taskId: string) => string;
  /** More for each card: among its facts, and as a button in its corner. */
  facts?: Snippet<[Task]>;
  corner?: Snippet<[Task]>;
}

export interface BoardView extends TaskView {
  board: Board;
}
