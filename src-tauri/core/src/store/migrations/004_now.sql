-- What each session's files last showed it doing.
CREATE TABLE pulses (
  session_id TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
  at_millis INTEGER NOT NULL,
  pulse TEXT NOT NULL
) STRICT;
CREATE INDEX pulses_by_time ON pulses (at_millis);

-- The latest hook event of each session that bears on its state. It is kept for a day.
CREATE TABLE signals (session_id TEXT PRIMARY KEY, at_millis INTEGER NOT NULL, project TEXT, pulse TEXT NOT NULL) STRICT;

-- What the person has seen or waved away: a session's state that began by `until_millis`, or another item of Now.
CREATE TABLE dismissals (key TEXT PRIMARY KEY, state TEXT, until_millis INTEGER NOT NULL) STRICT;

CREATE TABLE preferences (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;

-- Each subtask's share of the daily totals.
CREATE TABLE usage (
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  subtask_index INTEGER NOT NULL,
  at_millis INTEGER NOT NULL,
  active_seconds INTEGER NOT NULL,
  tokens REAL NOT NULL,
  cost_usd REAL,
  PRIMARY KEY (session_id, subtask_index)
) STRICT, WITHOUT ROWID;
CREATE INDEX usage_by_time ON usage (at_millis);

-- What can be searched. The id rises with the document's time, so the index gives the latest matches first.
CREATE TABLE documents (
  id INTEGER PRIMARY KEY,
  -- Whether the owner is a 'session', a 'list' or a 'plan'.
  source TEXT NOT NULL,
  owner TEXT NOT NULL,
  key TEXT NOT NULL,
  kind TEXT NOT NULL,
  at_millis INTEGER,
  -- It has left its plan. Sessions and tasks say so in their own rows.
  removed INTEGER NOT NULL DEFAULT 0,
  hash INTEGER NOT NULL,
  UNIQUE (source, owner, key)
) STRICT;

-- It has all that counting the listed sessions needs.
CREATE INDEX sessions_by_agent ON sessions (project, agent, id, updated_at, parent_id, subtask_count, problem_count);

-- Apart from `documents`, so that a filter never pages through them.
CREATE TABLE document_texts (
  id INTEGER PRIMARY KEY REFERENCES documents ON DELETE CASCADE,
  place TEXT NOT NULL,
  -- Null where the owner has the title.
  title TEXT,
  head TEXT NOT NULL,
  body TEXT NOT NULL
) STRICT;

-- It is given words that are already cut and folded. Three letters open so many words that their matches are kept ready.
CREATE VIRTUAL TABLE words USING fts5 (head, body, joined, tokenize = 'ascii', prefix = 3, content = '', contentless_delete = 1);

CREATE TRIGGER unindex_document AFTER DELETE ON documents BEGIN
  DELETE FROM words WHERE rowid = old.id;
END;
CREATE TRIGGER unindex_session AFTER DELETE ON sessions BEGIN
  DELETE FROM documents WHERE source = 'session' AND owner = old.id;
END;
CREATE TRIGGER unindex_task AFTER DELETE ON tasks BEGIN
  DELETE FROM documents WHERE source = 'list' AND owner = old.list_id AND key = old.id;
END;
