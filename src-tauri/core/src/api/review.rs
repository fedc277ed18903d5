//! Accepting a session's changes, and commenting on them.

use super::{Target, Yardlight};
use crate::{Error, ErrorCode, Result, model::*};

const MAX_COMMENT_BYTES: usize = 64 * 1024;

impl Yardlight {
    pub fn review(&self, id: String) -> Result<Review> {
        let review = self.index()?.store.review(&self.session_id(&id)?)?;
        Ok(Review { prompt: prompt_of(&review.comments), ..review })
    }

    /// Takes a session out of the review queue until it changes another file, or with `accepted` false, puts it back.
    pub fn accept(&self, id: String, accepted: bool, version: Option<String>) -> Result<Review> {
        let held = self.hold(Target::Id(&id))?;
        if !held.index.store.accept(&[(held.summary.id.clone(), version)], accepted)? {
            let message = "The session has changed more files since this diff was shown. Look at them first.";
            return Err(Error::new(ErrorCode::Conflict, message));
        }
        held.index.announce()?;
        self.review(held.summary.id)
    }

    pub fn accept_all(&self, ids: Vec<String>, accepted: bool) -> Result<()> {
        let index = self.index()?;
        index.store.accept(&ids.into_iter().map(|id| (id, None)).collect::<Vec<_>>(), accepted)?;
        index.announce()
    }

    /// Each takes the place of any comment on its line, and one with no text removes that.
    pub fn comment(&self, id: String, comments: Vec<Comment>) -> Result<Review> {
        let (index, id) = (self.index()?, self.session_id(&id)?);
        if comments.iter().any(|it| it.text.len() + it.code.len() + it.path.len() > MAX_COMMENT_BYTES) {
            let message = format!("A comment and its line can have at most {} KB.", MAX_COMMENT_BYTES >> 10);
            return Err(Error::new(ErrorCode::TooLarge, message));
        }
        index.store.save_comments(&id, &comments)?;
        index.announce()?;
        self.review(id)
    }
}

fn prompt_of(comments: &[Comment]) -> String {
    let point = |Comment { path, line, code, text }: &Comment| {
        let place = match (line, code.starts_with('-')) {
            (0, _) => path.clone(),
            (_, true) => format!("{path}, the removed line that was {line}"),
            _ => format!("{path}:{line}"),
        };
        let quote = code.get(1..).map(str::trim).filter(|it| !it.is_empty()).map(|it| format!("> {it}\n"));
        format!("\n{place}\n{}{text}\n", quote.unwrap_or_default())
    };
    let points: String = comments.iter().map(point).collect();
    if points.is_empty() {
        points
    } else {
        format!("I have reviewed your changes. Please deal with each of these comments.\n{points}")
    }
}
