//! An invented home, unpacked into a temporary folder with a database of its own.

mod scene;

use std::{fs, io, path::Path, sync::LazyLock};

use include_dir::{Dir, DirEntry, include_dir};
use regex::{Captures, Regex};
use rusqlite::Connection;
use tempfile::TempDir;

use self::scene::{Playing, Scene, rehomed};
use crate::{Env, Error, Platform, Result, model::Timestamp};

static HOME: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../fixtures/demo");
/// The moment at which the fixtures stand: 2026-03-12T15:00:00Z. It becomes now.
const FIXTURE_NOW_MILLIS: i64 = 1_773_327_600_000;

/// Dropping it stops the scene and deletes the folder.
pub struct Demo {
    _scene: Option<Playing>,
    _folder: TempDir,
}

/// With an environment that sees nothing else. The scene stands still unless it `is_live`.
pub fn unpack(real: &Env, is_live: bool) -> Result<(Demo, Env)> {
    let clock = real.clock;
    let folder = TempDir::with_prefix("yardlight-demo-")
        .map_err(|cause| Error::io("write to", &std::env::temp_dir(), &cause))?;
    let home = dunce::canonicalize(folder.path()).unwrap_or(folder.path().into());
    let scene = write(&HOME, &home, clock().millis() - FIXTURE_NOW_MILLIS)
        .and_then(|()| Scene::set(home, clock))
        .map_err(|cause| Error::io("write to", folder.path(), &cause))?;
    // The fixtures are laid out as on Linux, whatever this system is.
    let mut env = Env::new(Platform::Linux, [("HOME", folder.path())]);
    (env.clock, env.program) = (clock, real.program.clone());
    // Its sessions have no processes, and this machine's are none of its business.
    env.running = |_| None;
    Ok((Demo { _scene: is_live.then(|| scene.play(env.clone())), _folder: folder }, env))
}

fn write(dir: &Dir, home: &Path, shift_millis: i64) -> io::Result<()> {
    fs::create_dir_all(home.join(dir.path()))?;
    dir.entries().iter().try_for_each(|entry| match entry {
        DirEntry::Dir(dir) => write(dir, home, shift_millis),
        DirEntry::File(file) => {
            let path = home.join(file.path());
            let text = rehomed(&shifted(&String::from_utf8_lossy(file.contents()), shift_millis), home);
            match path.extension().is_some_and(|ending| ending == "sql") {
                // A database is kept as the script that makes it.
                true => Connection::open(path.with_extension(""))
                    .and_then(|db| db.execute_batch(&text))
                    .map_err(io::Error::other),
                false => fs::write(path, text),
            }
        }
    })
}

fn shifted(json: &str, by_millis: i64) -> String {
    static TIMES: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r#"("(?:ts|created|completed|ran|start|end|[a-z_]+(?:_date|_at|At))": *)([0-9]{13})|[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:.]{8,12}Z"#,
        )
        .expect("valid pattern")
    });
    let shift = |time: &Captures| match time.get(2) {
        Some(millis) => Some(format!("{}{}", &time[1], millis.as_str().parse::<i64>().ok()? + by_millis)),
        None => Some(Timestamp::from_millis(Timestamp::parse(&time[0])?.millis() + by_millis)?.to_string()),
    };
    TIMES.replace_all(json, |time: &Captures| shift(time).unwrap_or(time[0].to_owned())).into_owned()
}
