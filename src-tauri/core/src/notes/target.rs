//! Finds the one row that a note is for, or says why there is none.

use std::{
    fs,
    path::{Path, PathBuf},
};

use crate::{
    Env, Error, ErrorCode, Result,
    sources::taskmaster::{Document, Project, Row},
};

/// Far beyond any real plan, and small enough to rewrite well within the lock's ten seconds.
const MAX_FILE_BYTES: u64 = 128 * 1024 * 1024;

#[derive(Debug, Clone)]
pub struct Target {
    pub project: Project,
    pub file: PathBuf,
    pub tag: String,
    pub id: String,
}

/// `cause` completes "The file …".
pub fn failure(file: &Path, cause: &str) -> Error {
    Error::new(ErrorCode::UpdateSubtaskCoreError, format!("{} {cause}. It is left as it is.", file.display()))
}

/// The file's very bytes, which must be UTF-8 for a splice to leave them alone.
pub fn read_text(file: &Path) -> Result<String> {
    let unreadable =
        |cause| Error::new(ErrorCode::UpdateSubtaskCoreError, Error::io("read", file, &cause).message);
    let metadata = fs::metadata(file).map_err(unreadable)?;
    if !metadata.is_file() || metadata.len() > MAX_FILE_BYTES {
        return Err(failure(
            file,
            &format!("is not a regular file of at most {} megabytes", MAX_FILE_BYTES >> 20),
        ));
    }
    String::from_utf8(fs::read(file).map_err(unreadable)?).map_err(|cause| {
        failure(
            file,
            &format!("is not UTF-8 at byte {}, and must be saved as that", cause.utf8_error().valid_up_to()),
        )
    })
}

impl Target {
    /// Checks that the row is there. The tag is the current one unless given.
    pub fn find(
        project: Project,
        file: Option<&str>,
        tag: Option<&str>,
        id: &str,
        env: &Env,
    ) -> Result<Self> {
        let file = project.tasks_file(file)?;
        let text = read_text(&file)?;
        let document = Document::parse(&text).map_err(|cause| failure(&file, &cause))?;
        let given = tag.filter(|tag| !tag.trim().is_empty());
        let tag = match (given, &document.tag_names()[..]) {
            (Some(tag), _) => tag.into(),
            (None, [only]) => only.clone(),
            (None, _) => project.current_tag(env, &mut Vec::new()),
        };
        if given.is_none() && document.tag(&tag).is_none() {
            let error = document.no_such_tag(&tag, &file);
            return Err(Error::new(
                error.code,
                format!("{error} That is Taskmaster's current tag, so name one of these with `--tag`."),
            ));
        }
        let target = Self { project, file, tag, id: id.into() };
        target.row(&target.rows(&document)?)?;
        Ok(target)
    }

    pub fn rows<'a>(&self, document: &Document<'a>) -> Result<Vec<Row<'a>>> {
        Ok(document.tag(&self.tag).ok_or_else(|| document.no_such_tag(&self.tag, &self.file))?.rows())
    }

    pub fn row<'r, 'a>(&self, rows: &'r [Row<'a>]) -> Result<&'r Row<'a>> {
        let with_id = |id: &str| -> Vec<_> {
            rows.iter().flat_map(Row::with_descendants).filter(|row| row.id == id).collect()
        };
        let (id, place) = (&self.id, format!("the tag {:?} of {}", self.tag, self.file.display()));
        let missing =
            match (&with_id(id)[..], id.rsplit_once('.').map(|(parent, _)| (parent, with_id(parent)))) {
                ([row], _) => return Ok(row),
                ([], None) => format!("Task {id} was not found in {place}."),
                ([], Some((parent, found))) if found.is_empty() => {
                    format!("Parent task {parent} was not found in {place}.")
                }
                ([], Some((parent, found))) if found.iter().all(|row| row.subtasks.is_empty()) => {
                    format!("Subtask {id} was not found: task {parent} has no subtasks in {place}.")
                }
                ([], _) => format!("Subtask {id} was not found in {place}."),
                (several, _) => {
                    let message = format!(
                        "{} entries have the id {id} in {place}. Give each an id of its own.",
                        several.len()
                    );
                    return Err(Error::new(ErrorCode::AmbiguousSubtaskId, message));
                }
            };
        Err(Error::new(ErrorCode::SubtaskNotFound, missing))
    }
}
