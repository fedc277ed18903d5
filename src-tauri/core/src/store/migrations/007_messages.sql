-- A column of the type ANY holds text as it is, or compressed with zstd as a blob.

-- By which a session's rows below name it.
ALTER TABLE sessions ADD COLUMN number INTEGER;
-- The earliest sign of its file. Of two sessions with the same history, the older made it.
ALTER TABLE sessions ADD COLUMN born_millis INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sessions ADD COLUMN size_bytes INTEGER NOT NULL DEFAULT 0;
-- Otherwise it is left out of lists while it is empty, or has a parent to be shown under.
ALTER TABLE sessions ADD COLUMN is_always_listed INTEGER NOT NULL DEFAULT 1;
DROP VIEW listed_sessions;
DROP INDEX sessions_by_agent;
UPDATE sessions SET number = rowid, is_always_listed = agent != 'claude', stamp = iif(stamp = '', '', 'outdated');
CREATE UNIQUE INDEX sessions_by_number ON sessions (number);
-- It has all that counting the listed sessions needs.
CREATE INDEX sessions_by_agent ON sessions (project, agent, id, updated_at, parent_id, subtask_count, problem_count, is_always_listed, number);
-- A look for changed files reads every stamp, and with this none of the summaries beside them.
CREATE INDEX sessions_with_stamps ON sessions (id, stamp);
CREATE VIEW listed_sessions AS
SELECT * FROM sessions s
WHERE is_always_listed OR (subtask_count + problem_count > 0 AND NOT EXISTS (SELECT 1 FROM sessions WHERE id = s.parent_id));

-- Where the last read of a session ended.
CREATE TABLE readings (
  session INTEGER PRIMARY KEY REFERENCES sessions (number) ON DELETE CASCADE,
  totals ANY NOT NULL,
  -- Only its source understands it, and only at this version.
  source_version INTEGER,
  cursor ANY
) STRICT;

CREATE TABLE subtasks (
  session INTEGER NOT NULL REFERENCES sessions (number) ON DELETE CASCADE,
  number INTEGER NOT NULL,
  revision INTEGER NOT NULL,
  -- That of its first message.
  position INTEGER NOT NULL,
  at_millis INTEGER,
  -- It holds work that no prompt of the person's began.
  is_unprompted INTEGER NOT NULL DEFAULT 0,
  -- It is from a version that kept no identities, and one request for each subtask.
  is_migrated INTEGER NOT NULL DEFAULT 0,
  -- Rows with one identity are copies of each other, and all but one of them have `is_copy`.
  identity INTEGER,
  is_marked_copy INTEGER NOT NULL DEFAULT 0,
  is_copy INTEGER NOT NULL DEFAULT 0,
  -- The sums of its requests that are no copies.
  input INTEGER NOT NULL DEFAULT 0,
  output INTEGER NOT NULL DEFAULT 0,
  cache_read INTEGER NOT NULL DEFAULT 0,
  cache_write INTEGER NOT NULL DEFAULT 0,
  cost_usd REAL,
  is_undone INTEGER NOT NULL DEFAULT 0,
  entry ANY NOT NULL,
  PRIMARY KEY (session, number)
) STRICT;

CREATE TABLE prompts (
  session INTEGER NOT NULL REFERENCES sessions (number) ON DELETE CASCADE,
  number INTEGER NOT NULL,
  -- What the list's filter looks in, in lower case and without accents.
  filter_text TEXT NOT NULL,
  prompt ANY NOT NULL,
  PRIMARY KEY (session, number)
) STRICT;

-- The stretches of time in which a session was at work. None is longer than six hours.
CREATE TABLE spans (
  session INTEGER NOT NULL REFERENCES sessions (number) ON DELETE CASCADE,
  number INTEGER NOT NULL,
  start_millis INTEGER NOT NULL,
  end_millis INTEGER NOT NULL,
  PRIMARY KEY (session, number)
) STRICT, WITHOUT ROWID;
CREATE INDEX spans_by_time ON spans (start_millis, end_millis);

-- Each call to a model.
CREATE TABLE requests (
  session INTEGER NOT NULL REFERENCES sessions (number) ON DELETE CASCADE,
  number INTEGER NOT NULL,
  subtask INTEGER NOT NULL,
  identity INTEGER,
  is_marked_copy INTEGER NOT NULL DEFAULT 0,
  is_copy INTEGER NOT NULL DEFAULT 0,
  message_id TEXT,
  at_millis INTEGER,
  model TEXT,
  speed TEXT,
  -- Without the tokens that were read from or written to the cache.
  input INTEGER NOT NULL,
  output INTEGER NOT NULL,
  cache_read INTEGER NOT NULL,
  cache_write_5m INTEGER NOT NULL,
  cache_write_1h INTEGER NOT NULL DEFAULT 0,
  web_searches INTEGER NOT NULL DEFAULT 0,
  -- As the agent logged it.
  cost_usd REAL,
  -- From its tokens, at the prices that the preference `priced_with` names. Null if it has a cost of its own, or no known price.
  estimate_usd REAL,
  is_placeholder INTEGER NOT NULL DEFAULT 0,
  PRIMARY KEY (session, number)
) STRICT;

-- The requests that are no copies, added up by the quarter of an hour, at which every zone's days begin.
CREATE TABLE spending (
  millis INTEGER NOT NULL,
  session INTEGER NOT NULL REFERENCES sessions (number) ON DELETE CASCADE,
  subtask INTEGER NOT NULL,
  model TEXT NOT NULL,
  requests INTEGER NOT NULL,
  input INTEGER NOT NULL,
  output INTEGER NOT NULL,
  cache_read INTEGER NOT NULL,
  cache_write INTEGER NOT NULL,
  logged_usd REAL,
  estimate_usd REAL,
  unpriced INTEGER NOT NULL,
  placeholders INTEGER NOT NULL,
  PRIMARY KEY (millis, session, subtask, model)
) STRICT, WITHOUT ROWID;
CREATE INDEX spending_by_session ON spending (session, subtask, logged_usd, estimate_usd, unpriced);

-- The last reading of each window of a subscription's limits.
CREATE TABLE allowances (
  agent TEXT NOT NULL,
  name TEXT NOT NULL,
  minutes INTEGER NOT NULL,
  used_percent REAL NOT NULL,
  resets_millis INTEGER,
  read_millis INTEGER NOT NULL,
  PRIMARY KEY (agent, name, minutes)
) STRICT, WITHOUT ROWID;

-- As a session's status line was told it.
CREATE TABLE context_windows (session_id TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE, tokens INTEGER NOT NULL) STRICT, WITHOUT ROWID;

-- The totals that an agent logged for a session. Each one's rise is a request's cost.
CREATE TABLE running_totals (
  session INTEGER NOT NULL,
  number INTEGER NOT NULL,
  cost_usd REAL NOT NULL,
  -- A fork's first total holds what the session that it came from had spent by the time when it left.
  origin_id TEXT,
  left_millis INTEGER,
  PRIMARY KEY (session, number),
  FOREIGN KEY (session, number) REFERENCES requests ON DELETE CASCADE
) STRICT, WITHOUT ROWID;
CREATE INDEX totals_of_forks ON running_totals (origin_id) WHERE origin_id NOT NULL;

-- What a part of a message says. A large one has a hash, and is stored once however many sessions have copied it.
CREATE TABLE bodies (id INTEGER PRIMARY KEY, hash INTEGER, body ANY NOT NULL) STRICT;
CREATE INDEX bodies_by_hash ON bodies (hash) WHERE hash NOT NULL;

-- The parts of each message, apart from their bodies, so that counting and filtering never page through those.
CREATE TABLE blocks (
  session INTEGER NOT NULL REFERENCES sessions (number) ON DELETE CASCADE,
  position INTEGER NOT NULL,
  number INTEGER NOT NULL,
  subtask INTEGER NOT NULL,
  role TEXT NOT NULL,
  history_index INTEGER,
  at_millis INTEGER,
  kind TEXT NOT NULL,
  tool TEXT,
  -- Of all that the row and its body hold.
  hash INTEGER NOT NULL,
  bytes INTEGER NOT NULL,
  body_id INTEGER NOT NULL,
  -- 'change' for a call that changed a file, 'revert' for a command that takes changes back, and 'run' for any other command.
  deed TEXT,
  PRIMARY KEY (session, position, number)
) STRICT, WITHOUT ROWID;
CREATE INDEX blocks_that_change ON blocks (session, subtask, at_millis, deed) WHERE deed != 'run';
CREATE INDEX blocks_by_body ON blocks (body_id);

-- The calls whose outputs were read from files of their own, by each file's name. A session that is read again may no longer have those.
CREATE TABLE side_outputs (
  session INTEGER NOT NULL REFERENCES sessions (number) ON DELETE CASCADE,
  name TEXT NOT NULL,
  body_id INTEGER NOT NULL,
  PRIMARY KEY (session, name)
) STRICT, WITHOUT ROWID;
CREATE INDEX side_outputs_by_body ON side_outputs (body_id);

CREATE TRIGGER drop_unused_body AFTER DELETE ON blocks BEGIN
  DELETE FROM bodies WHERE id = old.body_id AND NOT EXISTS (SELECT 1 FROM blocks WHERE body_id = old.body_id)
    AND NOT EXISTS (SELECT 1 FROM side_outputs WHERE body_id = old.body_id);
END;
CREATE TRIGGER drop_unused_output AFTER DELETE ON side_outputs BEGIN
  DELETE FROM bodies WHERE id = old.body_id AND NOT EXISTS (SELECT 1 FROM blocks WHERE body_id = old.body_id)
    AND NOT EXISTS (SELECT 1 FROM side_outputs WHERE body_id = old.body_id);
END;

CREATE TABLE file_uses (
  session INTEGER NOT NULL REFERENCES sessions (number) ON DELETE CASCADE,
  path TEXT NOT NULL,
  revision INTEGER NOT NULL,
  file_use TEXT NOT NULL,
  PRIMARY KEY (session, path)
) STRICT, WITHOUT ROWID;

CREATE TABLE checklist_items (
  session INTEGER NOT NULL REFERENCES sessions (number) ON DELETE CASCADE,
  number INTEGER NOT NULL,
  item TEXT NOT NULL,
  PRIMARY KEY (session, number)
) STRICT;
CREATE TABLE checklist_steps (
  session INTEGER NOT NULL REFERENCES sessions (number) ON DELETE CASCADE,
  number INTEGER NOT NULL,
  step TEXT NOT NULL,
  PRIMARY KEY (session, number)
) STRICT;

-- What a reader must know of a session's earlier records, by the hash of its own name for each.
CREATE TABLE remembered (
  session INTEGER NOT NULL REFERENCES sessions (number) ON DELETE CASCADE,
  key INTEGER NOT NULL,
  value TEXT NOT NULL,
  PRIMARY KEY (session, key)
) STRICT, WITHOUT ROWID;

-- Each outline is taken apart. Where the files are gone, a subtask's usage becomes its one request.
INSERT INTO subtasks (session, number, revision, is_migrated, position, at_millis, input, output, cache_read, cache_write, cost_usd, entry)
SELECT number, key, revision, 1, 0, CAST(round(unixepoch(value ->> 'timestamp', 'subsec') * 1000) AS INTEGER),
  min(CAST(value ->> '$.tokens.input' AS INTEGER), 1000000000000), min(CAST(value ->> '$.tokens.output' AS INTEGER), 1000000000000),
  min(CAST(value ->> '$.tokens.cacheRead' AS INTEGER), 1000000000000), min(CAST(value ->> '$.tokens.cacheWrite' AS INTEGER), 1000000000000),
  value ->> 'costUsd', json_remove(value, '$.prompt', '$.tokens', '$.costUsd')
FROM sessions s JOIN outlines ON session_id = s.id, json_each(outline, '$.subtasks');
INSERT INTO requests (session, number, subtask, at_millis, model, input, output, cache_read, cache_write_5m, cost_usd)
SELECT session, t.number, t.number, at_millis, summary ->> 'model', input, output, cache_read, cache_write, t.cost_usd
FROM subtasks t JOIN sessions s ON s.number = session;
INSERT INTO spans SELECT session, number, at_millis, at_millis + min(entry ->> 'activeSeconds', 6 * 3600) * 1000
FROM subtasks WHERE at_millis NOT NULL AND entry ->> 'activeSeconds' > 0;
INSERT INTO prompts SELECT number, key, filter_text_of(value ->> 'prompt'), value ->> 'prompt'
FROM sessions s JOIN outlines ON session_id = s.id, json_each(outline, '$.subtasks');
INSERT OR IGNORE INTO file_uses SELECT number, value ->> 'path', revision, value
FROM sessions s JOIN outlines ON session_id = s.id, json_each(outline, '$.files');
INSERT INTO checklist_steps SELECT number, key, value
FROM sessions s JOIN outlines ON session_id = s.id, json_each(outline, '$.checklist.history');
INSERT INTO readings (session, totals) SELECT number, json_object(
  'about', json_object(
    'agent', agent, 'path', summary ->> 'path', 'project', project, 'branch', summary ->> 'branch', 'parent_id', summary ->> 'parentId',
    'title', (SELECT title FROM documents WHERE source = 'session' AND owner = s.id AND key = 'title'),
    'environment', outline -> 'environment', 'message_count', message_count),
  'opening', iif(subtask_count > 0, title), 'prompt_key', prompt_key, 'started_at', started_at, 'updated_at', updated_at,
  'active_seconds', summary ->> 'activeSeconds', 'subtask_count', subtask_count, 'request_count', subtask_count, 'span_count', subtask_count,
  'thinking_count', summary ->> 'thinkingCount', 'file_count', summary ->> 'fileCount', 'approximate', summary -> 'approximate',
  'tools', outline -> 'tools',
  'checklist', json_object('whole', outline -> '$.checklist.items', 'step_count', json_array_length(outline, '$.checklist.history')),
  'passages', json_object('open', json_object('number',
    (SELECT coalesce(max(CAST(key AS INTEGER)) + 1, 0) FROM documents WHERE source = 'session' AND owner = s.id))))
FROM sessions s JOIN outlines ON session_id = s.id;
UPDATE sessions SET size_bytes = (SELECT coalesce(sum(octet_length(prompt)), 0) FROM prompts WHERE session = sessions.number);
DROP TABLE outlines;
DROP TABLE bookmarks;
DROP TABLE usage;

CREATE INDEX subtasks_by_time ON subtasks (at_millis);
CREATE INDEX subtasks_by_identity ON subtasks (identity) WHERE identity NOT NULL;
CREATE INDEX subtasks_that_are_copies ON subtasks (identity) WHERE is_copy;
CREATE INDEX requests_by_subtask ON requests (session, subtask);
CREATE INDEX requests_by_time ON requests (at_millis);
CREATE INDEX requests_by_identity ON requests (identity) WHERE identity NOT NULL;
CREATE INDEX requests_that_are_copies ON requests (identity) WHERE is_copy;

-- Two sessions that have one prompt at one millisecond share a history. Its time serves as its identity.
WITH timed AS MATERIALIZED (SELECT t.rowid AS id, at_millis, prompt, row_number() OVER twins AS place, count(*) OVER (PARTITION BY at_millis, prompt) AS twin_count
  FROM subtasks t JOIN prompts USING (session, number) JOIN sessions s ON s.number = session WHERE at_millis NOT NULL AND prompt != '' AND parent_id IS NULL
  WINDOW twins AS (PARTITION BY at_millis, prompt ORDER BY output DESC, s.updated_at, s.id))
UPDATE subtasks SET identity = timed.at_millis, is_copy = place > 1, is_marked_copy = place > 1 FROM timed WHERE timed.id = subtasks.rowid AND twin_count > 1;
UPDATE requests SET (identity, is_copy, is_marked_copy) = (t.identity, t.is_copy, t.is_copy)
FROM subtasks t WHERE t.identity NOT NULL AND (t.session, t.number) = (requests.session, requests.number);
UPDATE subtasks SET (input, output, cache_read, cache_write, cost_usd) = (0, 0, 0, 0, NULL) WHERE is_copy;
UPDATE sessions SET summary = (SELECT json_set(summary, '$.costUsd', sum(cost_usd), '$.tokens', json_object(
    'input', sum(input), 'output', sum(output), 'cacheRead', sum(cache_read), 'cacheWrite', sum(cache_write))) FROM subtasks WHERE session = sessions.number)
WHERE number IN (SELECT session FROM subtasks WHERE is_copy);
CREATE INDEX subtasks_that_are_migrated ON subtasks (at_millis) WHERE is_migrated;

-- The texts that search shows may now be compressed too. Ids follow the documents' times and not their arrival, so
-- as the table's own key they would leave its pages half empty.
CREATE TABLE packed_texts (
  id INTEGER NOT NULL UNIQUE REFERENCES documents ON DELETE CASCADE,
  place TEXT NOT NULL,
  title TEXT,
  head ANY NOT NULL,
  body ANY NOT NULL
) STRICT;
INSERT INTO packed_texts SELECT * FROM document_texts;
DROP TABLE document_texts;
ALTER TABLE packed_texts RENAME TO document_texts;

-- Whose each is. Earlier versions took lists and hook events from one agent alone.
ALTER TABLE locations ADD COLUMN source TEXT;
ALTER TABLE lists ADD COLUMN agent TEXT;
UPDATE lists SET agent = coalesce((SELECT agent FROM sessions WHERE id = session_id), 'claude');
ALTER TABLE signals ADD COLUMN agent TEXT NOT NULL DEFAULT 'claude';

-- A call of a session that has no list and made no task, and so works on another's.
ALTER TABLE facts ADD COLUMN is_guest INTEGER NOT NULL DEFAULT 0;
UPDATE facts SET is_guest = 1 WHERE is_call AND owner NOT IN (SELECT owner FROM facts WHERE fact -> '$.claim.Created' NOT NULL);
DROP INDEX facts_by_anchor;
CREATE INDEX facts_by_anchor ON facts (anchor, is_call, order_millis) WHERE anchor NOT NULL;
CREATE INDEX files_by_anchor ON facts (owner, anchor) WHERE NOT is_call;
CREATE INDEX guests_by_anchor ON facts (anchor, order_millis) WHERE is_guest;

-- It was pruned for its age, and comes back if history is kept for longer.
ALTER TABLE forgotten_sessions ADD COLUMN is_aged INTEGER NOT NULL DEFAULT 0;

-- Earlier versions masked no credentials.
INSERT INTO preferences SELECT 'unmasked', 'true' FROM revision WHERE value > 0;

UPDATE filter_texts SET filter_text = folded(filter_text);

-- The titles that the person gave.
CREATE TABLE given_titles (
  session_id TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
  title TEXT NOT NULL,
  filter_text TEXT NOT NULL
) STRICT;

-- Each folder that a session ran in, with the main worktree of its repository. That is kept after the folder has gone.
CREATE TABLE working_folders (path TEXT PRIMARY KEY, repository TEXT) STRICT, WITHOUT ROWID;
INSERT INTO working_folders SELECT DISTINCT project, NULL FROM sessions WHERE project NOT NULL;

CREATE TABLE muted_projects (path TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

-- The hash of the request that was open when a session was dismissed.
ALTER TABLE dismissals ADD COLUMN request INTEGER;
CREATE INDEX pulses_that_are_reported ON pulses (at_millis) WHERE pulse ->> 'is_reported';

-- Hooks once split a list whose name differs from its folder's. A call that reads as changed is linked again.
UPDATE facts SET fact = fact || ' ' WHERE source = 'transcript' AND list_id GLOB '*[^A-Za-z0-9_~-]*';

-- The same project in its repository's main worktree, if it is in another.
ALTER TABLE plans ADD COLUMN main TEXT;
UPDATE plans SET stamp = '';

-- Where a session was given a Taskmaster task, or set its status.
CREATE TABLE task_mentions (
  session INTEGER NOT NULL,
  position INTEGER NOT NULL,
  number INTEGER NOT NULL,
  project TEXT NOT NULL,
  main TEXT NOT NULL,
  tag TEXT NOT NULL,
  task_id TEXT NOT NULL,
  -- Ids are given out again, so the task is known by this too.
  task_title TEXT,
  PRIMARY KEY (session, position, number, main, tag, task_id),
  FOREIGN KEY (session, position, number) REFERENCES blocks ON DELETE CASCADE
) STRICT, WITHOUT ROWID;
CREATE INDEX task_mentions_by_plan ON task_mentions (main, tag);

-- The links that the person said were wrong.
CREATE TABLE removed_links (
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  main TEXT NOT NULL,
  tag TEXT NOT NULL,
  task_id TEXT NOT NULL,
  PRIMARY KEY (session_id, main, tag, task_id)
) STRICT, WITHOUT ROWID;

-- The tasks that were claimed together with their subtasks, which a plan's file cannot say.
CREATE TABLE claims (
  project TEXT NOT NULL,
  tag TEXT NOT NULL,
  task_id TEXT NOT NULL,
  at_millis INTEGER NOT NULL,
  PRIMARY KEY (project, tag, task_id)
) STRICT, WITHOUT ROWID;

-- A run of messages whose words are indexed together. Runs may overlap, and a message may have changed since, so a
-- hit is always read from the messages themselves.
CREATE TABLE chunks (
  -- The index stores the gaps between ids, so ids that followed the time would make it twice as large.
  id INTEGER PRIMARY KEY,
  session INTEGER NOT NULL REFERENCES sessions (number) ON DELETE CASCADE,
  first_position INTEGER NOT NULL,
  last_position INTEGER NOT NULL,
  -- The earliest time in it, and the latest.
  since_millis INTEGER NOT NULL,
  until_millis INTEGER NOT NULL
) STRICT;
CREATE INDEX chunks_by_time ON chunks (until_millis);
CREATE INDEX chunks_by_session ON chunks (session, first_position);
CREATE VIRTUAL TABLE chunk_words USING fts5 (words, tokenize = 'ascii', detail = none, content = '', contentless_delete = 1);
-- By default each word of a large store is merged six times, which is a fifth of the writer's work.
INSERT INTO chunk_words (chunk_words, rank) VALUES ('automerge', 16), ('crisismerge', 200), ('hashsize', 3000000);
CREATE TRIGGER unindex_chunk AFTER DELETE ON chunks BEGIN
  DELETE FROM chunk_words WHERE rowid = old.id;
END;

-- The sessions that have changed a file. The mark differs after each further change, and is 0 once all are undone.
CREATE TABLE reviews (
  session INTEGER PRIMARY KEY REFERENCES sessions (number) ON DELETE CASCADE,
  mark INTEGER NOT NULL,
  accepted_mark INTEGER
) STRICT;

CREATE TABLE review_comments (
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  path TEXT NOT NULL,
  line INTEGER NOT NULL,
  code TEXT NOT NULL,
  text TEXT NOT NULL,
  PRIMARY KEY (session_id, path, line, code)
) STRICT, WITHOUT ROWID;

-- What the person answered through Yardlight. A session that saves no transcript has no row in `sessions`.
CREATE TABLE answers (session_id TEXT NOT NULL, at_millis INTEGER NOT NULL, subtask INTEGER NOT NULL, answer TEXT NOT NULL) STRICT;
CREATE INDEX answers_by_session ON answers (session_id);
