import { commands, type SessionDetail } from "../api/bindings";
import { touches } from "../api/changes.svelte";
import { Live } from "../lib/live.svelte";
import { route } from "../lib/route.svelte";

const PAGE_SIZE = 500;

/** A session that has been open has a scroll position, which needs all its subtasks to be there. */
const opened = new Set<string>();

/** All that changed since a revision, a page at a time. `onFirstPage` is told of a first page that has more after it. */
async function fetchSince(
  id: string,
  revision: string | null,
  onFirstPage?: (first: SessionDetail) => void,
): Promise<SessionDetail> {
  const pageFrom = (offset: number): Promise<SessionDetail> =>
    commands.sessionSince(id, revision, { offset, limit: PAGE_SIZE });
  const first = await pageFrom(0);
  let [page, subtasks] = [first.subtasks, first.subtasks];
  if (page.length === PAGE_SIZE) onFirstPage?.(first);
  while (page.length === PAGE_SIZE) {
    page = (await pageFrom((page.at(-1)?.subtaskIndex ?? 0) + 1)).subtasks;
    subtasks = [...subtasks, ...page];
  }
  return { ...first, subtasks };
}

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
  const isAtTop =
    !opened.has(id) && route.number("subtask") === undefined && route.number("at") === undefined;
  opened.add(id);
  const live: Live<SessionDetail> = new Live(
    async () => {
      const old = isOutdated ? undefined : known;
      isOutdated = false;
      known = undefined;
      const next = old && merged(old, await fetchSince(id, old.revision));
      known = next ?? (await fetchSince(id, null, (first) => isAtTop && (live.value ??= first)));
      return known;
    },
    (change) => {
      isOutdated ||= change.everything;
      return touches(change, known?.id ?? id);
    },
  );
  return live;
}
