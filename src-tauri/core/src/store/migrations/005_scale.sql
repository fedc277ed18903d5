-- What the list's filter looks in, in lower case. Apart from `sessions`, so that counting and sorting never page through it.
CREATE TABLE filter_texts (
  session_id TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
  filter_text TEXT NOT NULL
) STRICT;
INSERT INTO filter_texts SELECT id, filter_text FROM sessions;
ALTER TABLE sessions DROP COLUMN filter_text;

CREATE INDEX sessions_with_problems ON sessions (id) WHERE problem_count > 0;
CREATE INDEX tasks_by_completion ON tasks (completed_at) WHERE status = 'completed';
CREATE INDEX lists_with_own_place ON lists (place) WHERE has_custom_place;

-- Fewer and larger merges than by default, and each a little at a time. A "crisis" merge is done at once, and with
-- the segments of a first index in it, would hold up a live write for most of a second.
INSERT INTO words (words, rank) VALUES ('automerge', 8), ('crisismerge', 200), ('hashsize', 4000000);
