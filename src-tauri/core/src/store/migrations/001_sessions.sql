-- One row. It rises with every write, so each open process can see what the others changed.
CREATE TABLE revision (value INTEGER NOT NULL) STRICT;
INSERT INTO revision VALUES (0);

-- The folders that the person added.
CREATE TABLE folders (path TEXT PRIMARY KEY, added_at TEXT NOT NULL) STRICT;

-- Every place where a session was seen. A copied or migrated session has several.
CREATE TABLE locations (
  place TEXT NOT NULL,
  source_id TEXT NOT NULL,
  session_id TEXT NOT NULL,
  PRIMARY KEY (place, source_id)
) STRICT;
CREATE INDEX locations_by_session ON locations (session_id);

CREATE TABLE sessions (
  id TEXT PRIMARY KEY,
  revision INTEGER NOT NULL,
  -- Sizes and times of the files as last read. Empty once they are gone.
  stamp TEXT NOT NULL,
  -- Named by the session's own files, or found through `spawns`.
  parent_id TEXT,
  prompt_key TEXT NOT NULL,
  -- What the list's filter looks in, in lower case.
  filter_text TEXT NOT NULL,
  title TEXT AS (summary ->> 'title') STORED,
  agent TEXT AS (summary ->> 'agent') STORED,
  project TEXT AS (summary ->> 'project') STORED,
  started_at TEXT AS (summary ->> 'startedAt') STORED,
  updated_at TEXT AS (summary ->> 'updatedAt') STORED,
  message_count INTEGER AS (summary ->> 'messageCount') STORED,
  subtask_count INTEGER AS (summary ->> 'subtaskCount') STORED,
  cost_usd REAL AS (summary ->> 'costUsd') STORED,
  problem_count INTEGER AS (json_array_length(summary, '$.problems')) STORED,
  summary TEXT NOT NULL
) STRICT;
CREATE INDEX sessions_by_update ON sessions (updated_at);
CREATE INDEX sessions_by_project ON sessions (project, updated_at);
CREATE INDEX sessions_by_parent ON sessions (parent_id);
CREATE INDEX sessions_by_prompt ON sessions (prompt_key);
CREATE INDEX sessions_by_revision ON sessions (revision);

-- Apart from `sessions`, so that listing never pages through them.
CREATE TABLE outlines (
  session_id TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
  outline TEXT NOT NULL
) STRICT;

-- The prompts that a session handed to children.
CREATE TABLE spawns (
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  prompt_key TEXT NOT NULL,
  at TEXT NOT NULL
) STRICT;
CREATE INDEX spawns_by_session ON spawns (session_id);
CREATE INDEX spawns_by_prompt ON spawns (prompt_key, at);
