-- The other machines, and how each was last found.
CREATE TABLE machines (
  name TEXT PRIMARY KEY,
  -- A JSON array. Null once the machine has been removed and its history kept.
  command TEXT,
  heard_millis INTEGER,
  -- How long its last greeting took, by which a command knows how long to wait for the next.
  greeting_millis INTEGER NOT NULL DEFAULT 0,
  -- How far its clock is behind this machine's.
  lag_millis INTEGER NOT NULL DEFAULT 0,
  -- The rest is set while it is out of reach.
  cause TEXT,
  away_millis INTEGER,
  failures INTEGER NOT NULL DEFAULT 0,
  retry_millis INTEGER
) STRICT;

-- Each session, list and plan of another machine that has been dealt with, under its name here.
CREATE TABLE copies (
  machine TEXT NOT NULL REFERENCES machines ON DELETE CASCADE,
  kind TEXT NOT NULL,
  id TEXT NOT NULL,
  -- Its name over there.
  own_id TEXT NOT NULL,
  version INTEGER NOT NULL,
  -- The file that it was read from, as that machine sees it.
  file TEXT,
  -- The id under which it is stored, if that is another machine's because both read the same file.
  twin_id TEXT,
  PRIMARY KEY (machine, kind, own_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX copies_by_own_id ON copies (kind, own_id);

-- The states that other machines last reported, as they sent them.
CREATE TABLE far_standings (
  session_id TEXT PRIMARY KEY,
  machine TEXT NOT NULL REFERENCES machines ON DELETE CASCADE,
  standing TEXT NOT NULL
) STRICT;

-- Every tag of another machine's plan, for when that machine is away.
CREATE TABLE far_plans (project TEXT PRIMARY KEY REFERENCES plans ON DELETE CASCADE, tags ANY NOT NULL) STRICT;

-- What tells that two repositories are clones of one. Only machines that are linked fill this.
CREATE TABLE clones (
  -- A working folder of another machine, or a repository of this one.
  folder TEXT PRIMARY KEY,
  repository TEXT NOT NULL,
  origin TEXT,
  first_commit TEXT,
  -- Of git's files, when it was asked.
  stamp TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- A random number, replaced when a session is stored from scratch. A machine that has a copy then keeps its own rows.
ALTER TABLE sessions ADD COLUMN generation INTEGER NOT NULL DEFAULT 0;
