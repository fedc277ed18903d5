//! An invented agent that keeps all its sessions as rows of one SQLite file, and changes them in place.

use std::path::{Path, PathBuf};

use rusqlite::{Connection, OpenFlags, Row};
use serde_json::Value;
use yardlight_core::{Account, model::*, sources::*};

pub const FILE: &str = ".notebook/chats.db";
pub const SCHEMA: &str = "
    PRAGMA journal_mode = WAL;
    CREATE TABLE IF NOT EXISTS chats (id TEXT PRIMARY KEY, folder TEXT, changed INTEGER);
    CREATE TABLE IF NOT EXISTS parts (chat TEXT, kind TEXT, text TEXT, output TEXT, at INTEGER)";

static AGENTS: [AgentInfo; 1] = [AgentInfo::new("notebook", "Notebook")];

pub struct Notebook;

fn query<T>(
    file: &Path,
    sql: &str,
    id: &str,
    read: fn(&Row) -> rusqlite::Result<T>,
) -> rusqlite::Result<Vec<T>> {
    Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_ONLY)?
        .prepare(sql)?
        .query_map([id], read)?
        .collect()
}

impl Source for Notebook {
    fn agents(&self) -> &'static [AgentInfo] {
        &AGENTS
    }

    fn version(&self) -> u32 {
        1
    }

    fn expected(&self) -> &'static str {
        "a Notebook database (chats.db)"
    }

    fn roots(&self, account: &Account) -> Vec<Root> {
        Vec::from_iter(account.home().map(|home| Root { path: home.join(FILE), label: "Notebook".into() }))
    }

    fn sessions_of_file(&self, file: &Path) -> Option<Result<Vec<Location>, Problem>> {
        let location = |(id, modified_millis): (String, i64)| Location {
            version: Some(Stamp { text: modified_millis.to_string(), modified_millis }),
            ..Location::new(AGENTS[0].id.clone(), id, file.into(), vec![file.into()])
        };
        file.ends_with("chats.db").then(|| {
            let chats = query(file, "SELECT id, changed FROM chats WHERE id != ?", "", |row| row.try_into());
            Ok(chats
                .map_err(|cause| Problem::new(file, cause.to_string()))?
                .into_iter()
                .map(location)
                .collect())
        })
    }

    fn affected_by(&self, path: &Path) -> Option<PathBuf> {
        path.file_name()?.to_str()?.starts_with("chats.db").then(|| path.with_file_name("chats.db"))
    }

    fn folders_to_watch(&self, place: &Path) -> Option<Vec<PathBuf>> {
        place.ends_with("chats.db").then(|| Vec::from_iter(place.parent().map(Path::to_owned)))
    }

    fn read(&self, locations: &[Location], _: Option<Value>, out: &mut Sink) -> Option<Value> {
        let Location { id, place, source, .. } = &locations[0];
        let sql = "SELECT kind, text, output, at, folder FROM parts JOIN chats ON id = chat WHERE id = ? ORDER BY at";
        let parts: Vec<(String, String, Option<String>, i64, String)> =
            query(place, sql, id, |row| row.try_into()).unwrap_or_else(|cause| {
                out.problems.push(Problem::new(place, cause.to_string()));
                out.is_damaged = true;
                Vec::new()
            });
        let logged = parts.iter().filter_map(|part| Timestamp::from_millis(part.3)).collect();
        let mut erased = out.find_erased(0, place, &logged, !out.is_damaged);
        out.restart();
        (out.totals.about.agent, out.totals.about.path) = (source.clone(), place.display().to_string());
        for (kind, text, result, millis, folder) in parts {
            let timestamp = Timestamp::from_millis(millis);
            out.keep_erased_before(&mut erased, timestamp);
            out.totals.about.project = Some(folder);
            let (role, block) = match kind.as_str() {
                "prompt" => {
                    out.begin(
                        SubtaskEntry { prompt: text.clone(), timestamp, ..SubtaskEntry::default() },
                        None,
                    );
                    (Role::User, Block::Prompt { text })
                }
                "command" => {
                    out.note_call("shell");
                    let call =
                        ToolCall { name: "shell".into(), summary: text, result, ..ToolCall::default() };
                    (Role::Assistant, Block::Tool { call })
                }
                _ => {
                    let tokens = Tokens { output: 5, ..Tokens::default() };
                    out.request(
                        None,
                        Request { subtask_index: out.subtask_index(), tokens, ..Request::default() },
                    );
                    (Role::Assistant, Block::Text { text })
                }
            };
            out.message(Message::new(role, None, timestamp, vec![block]));
            timestamp.into_iter().for_each(|moment| out.note_moment(moment));
        }
        out.keep_last_erased(erased);
        None
    }
}
