import type { Board, Task } from "../api/bindings";

/** A board as its tabs show it: filtered by owner, with one task perhaps open beside it. */
export interface BoardView {
  board: Board;
  /** The tasks that the owner filter lets through. */
  tasks: Task[];
  selectedId: string | undefined;
  colourOf: (owner: string | null) => string;
  /** Opens a task's details, and leaves the rest of the screen as it is. */
  hrefOf: (taskId: string) => string;
}
