//! The UI's types and commands are generated from Rust, and committed.

use std::{env, fs, path::Path};

const TAURI_INVOKE: &str = r#"from "@tauri-apps/api/core""#;

#[test]
fn the_committed_bindings_match_the_rust_interface() {
    let scratch = tempfile::tempdir().unwrap();
    let file = scratch.path().join("bindings.ts");
    yardlight_desktop::interface().export(specta_typescript::Typescript::default(), &file).unwrap();
    let exported = fs::read_to_string(file).unwrap();
    assert!(exported.contains(TAURI_INVOKE));
    // Our own `invoke` chooses between the desktop's IPC and HTTP.
    let generated = exported.replace(TAURI_INVOKE, r#"from "./transport""#);

    let committed = Path::new(env!("CARGO_MANIFEST_DIR")).join("ui/src/api/bindings.ts");
    if env::var_os("UPDATE_BINDINGS").is_some() {
        fs::write(&committed, &generated).unwrap();
    }
    let is_current = fs::read_to_string(committed).unwrap().lines().eq(generated.lines());
    assert!(is_current, "The bindings are stale. Run: UPDATE_BINDINGS=1 cargo test --test bindings");
}
