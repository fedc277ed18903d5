import { commands, type SessionDetail } from "../api/bindings";
import { touches } from "../api/changes.svelte";
import { Live } from "../lib/live.svelte";

/** `undefined` if the two do not add up to the session, as after a rewind. */
function merged(old: SessionDetail, news: SessionDetail): SessionDetail | undefined {
  const subtasks = old.subtasks.slice(0, news.subtaskCount);
  for (const subtask of news.subtasks) subtasks[subtask.subtaskIndex] = subtask;
  const byPath = new Map([...old.files, ...news.files].map((file) => [file.path, file]));
  const files = [...byPath.values()].sort((a, b) => (a.path < b.path ? -1 : 1));
  const isWhole = subtasks.filter(Boolean).length === news.subtaskCount && files.length === news.fileCount;
  return isWhole ? { ...news, subtasks, files } : undefined;
}

/** A session that is kept current by fetching only the subtasks and files that have changed. */
export function liveSession(id: string): Live<SessionDetail> {
  let known: SessionDetail | undefined;
  /** The database may have been replaced, so that its revisions mean something else. */
  let isOutdated = false;
  return new Live(
    async () => {
      const old = isOutdated ? undefined : known;
      isOutdated = false;
      known = undefined;
      const next = old && merged(old, await commands.sessionSince(id, old.revision));
      known = next ?? (await commands.sessionSince(id, null));
      return known;
    },
    (change) => {
      isOutdated ||= change.everything;
      return touches(change, known?.id ?? id);
    },
  );
}
