//! One line of a transcript, parsed no further than it is asked about.

use std::{marker::PhantomData, ops::Deref};

use serde::de::DeserializeSeed;
use serde_json::{Deserializer, Value};

use crate::sources::{
    json::{Lazy, Opening},
    jsonl,
};

pub struct Record<'a> {
    members: Lazy<'a>,
    pub message: Lazy<'a>,
    /// The message's content, if that is a list.
    pub blocks: Vec<Lazy<'a>>,
}

impl<'a> Record<'a> {
    pub fn parse(line: &'a str) -> serde_json::Result<Self> {
        Self::in_one_pass(line).or_else(|_| {
            let members: Lazy = serde_json::from_str(line)?;
            let message = members.object("message");
            Ok(Self { blocks: message.objects("content"), message, members })
        })
    }

    /// Hands over the line's record, or those that are whole on a damaged one, which is still an error.
    pub fn each_in(line: &str, mut take: impl FnMut(&Record)) -> serde_json::Result<()> {
        Record::parse(line).map(|record| take(&record)).inspect_err(|_| {
            let whole = jsonl::whole_objects(line).into_iter().filter_map(|part| Record::parse(part).ok());
            // What is nested in a record names no session.
            whole
                .filter(|it| it.text("sessionId").is_some() && it.text("type").is_some())
                .for_each(|it| take(&it));
        })
    }

    /// For the usual shape, in which the content is a list of objects.
    fn in_one_pass(line: &'a str) -> serde_json::Result<Self> {
        let mut json = Deserializer::from_str(line);
        let content = Opening(Some(("content", PhantomData::<Vec<Lazy>>)));
        let (members, message) = Opening(Some(("message", content))).deserialize(&mut json)?;
        json.end()?;
        let (message, blocks) = message.unwrap_or_default();
        Ok(Self { members, message, blocks: blocks.unwrap_or_default() })
    }

    /// The message's content in full: a string, or a list of blocks.
    pub fn content(&self) -> Value {
        if self.blocks.is_empty() {
            self.message.value("content")
        } else {
            self.blocks.iter().map(Lazy::to_value).collect()
        }
    }
}

impl<'a> Deref for Record<'a> {
    type Target = Lazy<'a>;

    fn deref(&self) -> &Lazy<'a> {
        &self.members
    }
}
