//! Search over everything that is stored.

use serde::Serialize;
use specta::Type;
use utoipa::ToSchema;

use super::Yardlight;
use crate::{Result, model::*};

const USUAL_LIMIT: u32 = 30;

#[derive(Debug, Clone, Serialize, Type, ToSchema)]
pub struct Hits {
    /// The best first.
    pub hits: Vec<Hit>,
}

impl Yardlight {
    pub fn search(&self, query: SearchQuery) -> Result<Hits> {
        let limit = query.limit.unwrap_or(USUAL_LIMIT) as usize;
        Ok(Hits { hits: self.index()?.store.search(&query, limit, self.time())? })
    }
}
