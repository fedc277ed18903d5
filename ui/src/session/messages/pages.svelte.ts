import { commands, type Message, type MessageQuery } from "../../api/bindings";
import { onChange, touches } from "../../api/changes.svelte";
import { Pager } from "../../lib/pager.svelte";

const PAGE_SIZE = 60;

/** A session's messages, kept current for as long as the calling component lives. */
export class MessagePages {
  readonly rows: Pager<Message>;
  /** The position of each subtask's prompt. */
  subtaskPositions: number[] = $state.raw([]);

  constructor(id: string, query: MessageQuery = {}) {
    this.rows = new Pager(async (offset, limit) => {
      const page = await commands.messages(id, { ...query, offset, limit });
      this.subtaskPositions = page.subtaskPositions;
      return { items: page.messages, total: page.totalCount };
    }, PAGE_SIZE);
    onChange((change) => touches(change, id) && this.rows.reload());
  }
}
