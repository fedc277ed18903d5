//! The path by which hooks run the `yardlight` command. It must outlast this process.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use crate::{Env, Error, ErrorCode, Platform, Result, files};

/// An AppImage is mounted anew at each start. macOS runs an app from its disk image, or from a
/// random folder until it has been moved.
fn is_passing(env: &Env, program: &Path) -> bool {
    match env.platform {
        Platform::Linux => env.path("APPDIR").is_some_and(|mount| program.starts_with(mount)),
        Platform::MacOs => {
            program.starts_with("/Volumes") || program.iter().any(|part| part == "AppTranslocation")
        }
        Platform::Windows => false,
    }
}

/// The program itself, or the place of its copy in the data folder.
pub fn path(env: &Env) -> Result<PathBuf> {
    let message =
        "Hooks run the `yardlight` command, which was not found. Put it beside the app, or on the PATH.";
    let program = env.program.as_ref().ok_or_else(|| Error::new(ErrorCode::NotFound, message))?;
    if !is_passing(env, program) {
        return Ok(program.clone());
    }
    let copy = env.data_dir()?.join("bin").join("yardlight");
    Ok(std::path::absolute(&copy).unwrap_or(copy))
}

/// Makes that copy, where one is needed. An older one serves too, since the spool's format never changes.
pub fn keep(env: &Env) -> Result<()> {
    let copy = path(env)?;
    let Some((program, folder)) = env.program.as_ref().filter(|own| **own != copy).zip(copy.parent()) else {
        return Ok(());
    };
    // By a rename, since a hook may be running the old one.
    let write = || -> io::Result<()> {
        files::create_private_dir(folder)?;
        let new = files::temporary_in(folder)?.into_temp_path();
        fs::copy(program, &new)?;
        Ok(new.persist(&copy)?)
    };
    write().map_err(|cause| Error::io("write", &copy, &cause))
}
