//! The rules of docs/architecture.md that can be checked by reading the source.

use std::{
    fs,
    path::{Path, PathBuf},
};

use regex::Regex;
use yardlight_core::sources::Sources;

fn files_below(folder: &str) -> Vec<(String, String)> {
    let top = dunce::canonicalize(Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")).unwrap();
    let (mut waiting, mut files): (Vec<PathBuf>, _) = (vec![top.join(folder)], Vec::new());
    while let Some(path) = waiting.pop() {
        match fs::read_dir(&path) {
            Ok(entries) => waiting.extend(entries.map(|entry| entry.unwrap().path())),
            Err(_) => {
                let name = path.strip_prefix(&top).unwrap().display().to_string().replace('\\', "/");
                files.push((name, fs::read_to_string(path).unwrap()));
            }
        }
    }
    files
}

#[test]
fn no_code_outside_an_agents_folder_names_it() {
    let ids: Vec<_> = Sources::ALL.agents().map(|agent| agent.id.id()).collect();
    let name = Regex::new(&format!(r"(?i)(\b|_)({})(\b|_)", ids.join("|"))).unwrap();
    // Migrations say whose the old rows were. Drafting names Taskmaster's providers and models. One public gRPC field has an agent's name.
    let allowed = [
        "/sources/mod.rs",
        "/sources/unread.rs",
        "/migrations/",
        "/taskmaster/drafting/",
        "/grpc/messages.rs",
    ]
    .map(String::from);
    let allowed: Vec<_> = ids.iter().map(|id| format!("/sources/{id}/")).chain(allowed).collect();
    let mut files =
        ["src-tauri/core/src", "src-tauri/cli/src", "src-tauri/src", "ui/src"].map(files_below).concat();
    assert!(files.iter().any(|(_, text)| name.is_match(text)));
    files.retain(|(path, text)| name.is_match(text) && !allowed.iter().any(|part| path.contains(part)));
    assert_eq!(files.into_iter().map(|(path, _)| path).collect::<Vec<_>>(), [""; 0]);
}
