-- Where the reading of a transcript stopped, and all that is needed to go on from there.
CREATE TABLE bookmarks (
  session_id TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
  bookmark TEXT NOT NULL
) STRICT;

-- Claude Code starts subagents by the dozen, and leaves transcripts with nothing said in them.
CREATE VIEW listed_sessions AS
SELECT * FROM sessions s
WHERE agent != 'claude'
   OR (subtask_count + problem_count > 0 AND NOT EXISTS (SELECT 1 FROM sessions WHERE id = s.parent_id));

CREATE TABLE lists (
  id TEXT PRIMARY KEY,
  revision INTEGER NOT NULL DEFAULT 0,
  -- The folder with its task files, and that folder as it was last seen.
  place TEXT UNIQUE,
  folder TEXT,
  problems TEXT NOT NULL DEFAULT '[]',
  lead_session_id TEXT,
  -- Set by `register`.
  registered_name TEXT,
  has_custom_place INTEGER NOT NULL DEFAULT 0,
  -- Until a new fact comes.
  is_forgotten INTEGER NOT NULL DEFAULT 0,
  -- The rest is worked out from the facts. A session's title comes after `title`, and before
  -- `fallback_title`.
  title TEXT,
  fallback_title TEXT,
  agent_name TEXT,
  session_id TEXT,
  project TEXT,
  updated_at TEXT
) STRICT;
CREATE INDEX lists_by_revision ON lists (revision);
CREATE INDEX lists_by_lead ON lists (lead_session_id);

-- What task files, transcripts and hooks have said. This is the history; the tables below follow from it.
CREATE TABLE facts (
  -- The session that made the call, or the list that has the file.
  owner TEXT NOT NULL,
  source TEXT NOT NULL,
  key TEXT NOT NULL,
  list_id TEXT,
  -- A call to a task tool, whose list is worked out and may change as more becomes known.
  is_call INTEGER NOT NULL,
  task_id TEXT,
  anchor TEXT,
  order_millis INTEGER NOT NULL,
  fact TEXT NOT NULL,
  PRIMARY KEY (owner, source, key)
) STRICT;
CREATE INDEX facts_by_list ON facts (list_id);
CREATE INDEX facts_by_time ON facts (order_millis);
CREATE INDEX facts_by_anchor ON facts (anchor) WHERE anchor IS NOT NULL;

CREATE TABLE tasks (
  id TEXT PRIMARY KEY,
  list_id TEXT NOT NULL REFERENCES lists ON DELETE CASCADE,
  position INTEGER NOT NULL,
  step_count INTEGER NOT NULL,
  -- When it last changed, even if that is only a guess.
  changed_millis INTEGER NOT NULL,
  task_id TEXT AS (task ->> 'taskId') STORED,
  agent_id TEXT AS (task ->> 'agentId') STORED,
  owner TEXT AS (task ->> 'owner') STORED,
  status TEXT AS (task ->> 'status') STORED,
  removed INTEGER AS (task ->> 'removed') STORED,
  blocked INTEGER AS (task ->> 'blocked') STORED,
  available INTEGER AS (task ->> 'available') STORED,
  completed_at TEXT AS (task ->> 'completedAt') STORED,
  task TEXT NOT NULL
) STRICT;
CREATE INDEX tasks_by_list ON tasks (list_id, position);
CREATE INDEX tasks_by_agent ON tasks (agent_id);

CREATE TABLE list_sessions (
  list_id TEXT NOT NULL REFERENCES lists ON DELETE CASCADE,
  session_id TEXT NOT NULL,
  PRIMARY KEY (list_id, session_id)
) STRICT;
CREATE INDEX list_sessions_by_session ON list_sessions (session_id);

CREATE TABLE agents (
  id TEXT NOT NULL,
  list_id TEXT NOT NULL REFERENCES lists ON DELETE CASCADE,
  kind TEXT NOT NULL,
  name TEXT,
  color TEXT,
  session_id TEXT,
  updated_at TEXT,
  PRIMARY KEY (list_id, id)
) STRICT;

-- The latest changes to tasks, for those who follow them and may fall behind.
CREATE TABLE feed (
  sequence INTEGER PRIMARY KEY AUTOINCREMENT,
  list_id TEXT,
  entry TEXT NOT NULL
) STRICT;

-- What was forgotten or pruned, so that reading the same files again does not bring it back.
CREATE TABLE forgotten_sessions (id TEXT PRIMARY KEY, until_millis INTEGER NOT NULL) STRICT;
CREATE TABLE forgotten_tasks (
  list_id TEXT NOT NULL,
  -- Empty for all of the list's tasks.
  task_id TEXT NOT NULL,
  until_millis INTEGER NOT NULL,
  PRIMARY KEY (list_id, task_id)
) STRICT;

-- The input of a TaskCreate that was reported before it ran, and so before it had an id.
CREATE TABLE announced_tasks (session_id TEXT NOT NULL, at_millis INTEGER NOT NULL, input TEXT NOT NULL) STRICT;
