//! Builds the UI. Both programs embed it, and doing it here alone means they never race.

use std::{
    fs,
    path::Path,
    process::{Command, Stdio},
};

fn main() -> Result<(), String> {
    let project = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join("..");
    for input in ["ui/src", "ui/public", "ui/index.html", "ui/vite.config.ts", "package-lock.json"] {
        println!("cargo::rerun-if-changed=../../{input}");
    }
    let modified = |path| fs::metadata(project.join(path)).and_then(|metadata| metadata.modified()).ok();
    // npm writes this file at the end of every install.
    if modified("node_modules/.package-lock.json") < modified("package-lock.json") {
        npm(&project, &["ci"])?;
    }
    npm(&project, &["run", "build"])
}

fn npm(project: &Path, args: &[&str]) -> Result<(), String> {
    let status = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" })
        .args(args)
        .current_dir(project)
        // Cargo reads our standard output as instructions.
        .stdout(Stdio::from(std::io::stderr()))
        .status()
        .map_err(|cause| {
            format!("Cannot run npm ({cause}). Install Node 22.13 or later (20.19 works too).")
        })?;
    if status.success() { Ok(()) } else { Err(format!("`npm {}` failed.", args.join(" "))) }
}
