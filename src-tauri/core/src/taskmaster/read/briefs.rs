//! Enough of each task of a plan to know it again and to compare it.

use std::collections::{BTreeMap, HashMap};

use super::{Document, Project, Row};
use crate::{model::Timestamp, sources::json};

pub struct Brief {
    pub title: String,
    pub status: String,
    pub updated_at: Option<Timestamp>,
}

/// By tag, and there by id.
#[derive(Default)]
pub struct Briefs(pub BTreeMap<String, HashMap<String, Brief>>);

impl Briefs {
    /// Of one tag, or of all. Empty if the file cannot be read.
    pub fn of(project: &Project, only: Option<&str>) -> Self {
        let brief = |row: &Row| {
            let updated_at = Timestamp::parse(&row.text("updatedAt"));
            (row.id.clone(), Brief { title: row.title(), status: row.status(), updated_at })
        };
        let read = || {
            let text = json::read_text(&project.tasks_file(None).ok()?, &mut Vec::new())?;
            let document = Document::parse(&text).ok()?;
            let of_tag = |name: String| {
                let rows = document.tag(&name)?.rows();
                Some((name, rows.iter().flat_map(Row::with_descendants).map(brief).collect()))
            };
            let names = document.tag_names().into_iter().filter(|name| only.is_none_or(|only| only == name));
            Some(Self(names.filter_map(of_tag).collect()))
        };
        read().unwrap_or_default()
    }
}
