-- The Taskmaster projects that are watched. Their tasks stay in their own files.
CREATE TABLE plans (
  project TEXT PRIMARY KEY,
  revision INTEGER NOT NULL,
  -- Removed by the person, so not to be found again through its sessions.
  is_hidden INTEGER NOT NULL DEFAULT 0,
  stamp TEXT NOT NULL DEFAULT '',
  summary TEXT
) STRICT;

-- Every note, from before it is written. No lock stops a running Taskmaster from erasing one.
CREATE TABLE notes (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  project TEXT NOT NULL,
  written_millis INTEGER NOT NULL,
  -- 'writing' until it is in the file, then 'written', or 'dismissed' if its loss is accepted.
  state TEXT NOT NULL,
  note TEXT NOT NULL
) STRICT;
CREATE INDEX notes_by_project ON notes (project);

-- Text that was typed in a note's form and not sent.
CREATE TABLE drafts (key TEXT PRIMARY KEY, text TEXT NOT NULL) STRICT;

-- The hosts, besides a vendor's own, to which a project's config may send a key.
CREATE TABLE approved_hosts (origin TEXT PRIMARY KEY) STRICT;
