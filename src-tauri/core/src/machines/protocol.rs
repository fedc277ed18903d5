//! What is asked over a link, and what is answered. Each body is JSON, compressed with zstd.
//!
//! Ids and folders are as the far machine names them. An answer is a `Result` with the one error type.

use std::io::{self, Read};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::value::RawValue;
use strum::IntoStaticStr;

use super::{Ancestry, FileMark};
use crate::{hash::hash_of, model::*, sources::Passage};

/// Raised when one version can no longer understand another. A field that is added has a default, and raises nothing.
pub const PROTOCOL: u32 = 1;
/// Of one body, packed or unpacked.
pub const MAX_BODY_BYTES: usize = 192 << 20;
/// Entries are compared in this many groups, so that a first look after a break lists only the groups that differ.
const GROUPS: usize = 64;

pub fn encode(value: &impl Serialize) -> io::Result<Vec<u8>> {
    zstd::bulk::compress(&serde_json::to_vec(value)?, 1)
}

pub fn decode<T: DeserializeOwned>(body: &[u8]) -> io::Result<T> {
    let mut json = Vec::new();
    zstd::Decoder::with_buffer(body)?.take(MAX_BODY_BYTES as u64 + 1).read_to_end(&mut json)?;
    if json.len() > MAX_BODY_BYTES {
        return Err(io::Error::other(format!("it is larger than {} MB", MAX_BODY_BYTES >> 20)));
    }
    Ok(serde_json::from_slice(&json)?)
}

/// The answer to `/hello`. Every version keeps this shape.
#[derive(Serialize, Deserialize)]
pub struct Hello {
    pub protocol: u32,
    pub version: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    Session,
    List,
    Plan,
}

/// Something that can be copied.
#[derive(Clone, Serialize, Deserialize)]
pub struct Entry {
    pub kind: Kind,
    pub id: String,
    /// It differs after each change. It depends on no clock, and for a session, not on the database either.
    pub version: i64,
    pub file: Option<FileMark>,
}

/// For each group, the sum of its entries' hashes.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Digest(Vec<u64>);

impl Digest {
    fn group_of(id: &str) -> usize {
        (hash_of(&id) >> 24) as usize % GROUPS
    }

    pub fn of<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> Self {
        let mut sums = vec![0_u64; GROUPS];
        for Entry { kind, id, version, .. } in entries {
            let sum = &mut sums[Self::group_of(id)];
            *sum = sum.wrapping_add(hash_of(&(version, kind, id)));
        }
        Self(sums)
    }

    /// Whether the two differ in the group that an id belongs to.
    pub fn differs_at(&self, other: &Self, id: &str) -> bool {
        self.0.get(Self::group_of(id)) != other.0.get(Self::group_of(id))
    }
}

/// What the asker has.
#[derive(Serialize, Deserialize)]
pub enum Since {
    /// At the start of a link, when the far database may be another than it was.
    Copies(Digest),
    /// The `revision` and the `states_hash` of the last answer on this link.
    Answer(i64, u64),
}

/// Sent to `/news`, which answers once there is any, or when the wait is over.
#[derive(Serialize, Deserialize)]
pub struct NewsRequest {
    pub since: Since,
    pub wait_millis: u64,
}

#[derive(Serialize, Deserialize)]
pub struct News {
    pub clock: Timestamp,
    pub revision: i64,
    pub entries: Vec<Entry>,
    /// Of all that it has, in answer to a digest.
    pub digest: Option<Digest>,
    /// `None` until its first look through its folders has ended.
    pub states: Option<States>,
    pub states_hash: u64,
}

#[derive(Default, Serialize, Deserialize)]
pub struct States {
    pub standings: Vec<Standing>,
    pub allowances: Vec<Allowance>,
}

/// `/parcels` takes a list of these, and answers with a parcel for each of the first few.
#[derive(Clone, Serialize, Deserialize)]
pub struct Order {
    pub kind: Kind,
    pub id: String,
    /// That of a session's last parcel. Only the far side understands it.
    pub bookmark: Option<serde_json::Value>,
    pub held: Option<Held>,
}

/// Where the copy of a session ends.
#[derive(Clone, Serialize, Deserialize)]
pub struct Held {
    /// Of its last subtask.
    pub prompt_millis: Option<i64>,
    pub message_count: i64,
    pub until_millis: i64,
}

/// For a session that was read afresh after it was copied: the copy keeps its own rows up to this time.
#[derive(Serialize, Deserialize)]
pub struct Cut {
    pub millis: i64,
    /// Those of the far side at that time.
    pub numbers: RowNumbers,
    /// The first message after it belongs to an earlier subtask.
    pub goes_on: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct RowNumbers {
    pub subtask: u32,
    pub position: u32,
    pub request: u32,
    pub span: u32,
    pub checklist_step: u32,
    pub passage: u32,
}

#[derive(Serialize, Deserialize)]
pub enum Parcel {
    Session(Box<SessionParcel>),
    List(Box<ListParcel>),
    Plan(Box<PlanParcel>),
    /// It has been forgotten over there since it was listed.
    Gone,
}

/// A value in its stored format, which is parsed by itself so that one bad row costs no other.
pub type Stored = Box<RawValue>;

/// A session's rows, from the first of each kind that differs from what its bookmark stands for.
#[derive(Serialize, Deserialize)]
pub struct SessionParcel {
    pub summary: Stored,
    pub parent_id: Option<String>,
    pub born_millis: i64,
    pub is_always_listed: bool,
    pub ancestry: Option<Ancestry>,
    pub totals: Stored,
    pub subtasks: Vec<(u32, SubtaskParcel)>,
    /// By their messages' positions. A message has all its blocks or none.
    pub blocks: Vec<(u32, BlockParcel)>,
    pub requests: Vec<(u32, Request)>,
    pub spans: Vec<(u32, (i64, i64))>,
    pub checklist_steps: Vec<(u32, Stored)>,
    pub passages: Vec<(u32, Passage)>,
    /// All of them, if any has changed.
    pub files_and_items: Option<FilesAndItems>,
    pub bookmark: serde_json::Value,
    pub cut: Option<Cut>,
    /// It has more, which the next parcel brings.
    pub is_unfinished: bool,
}

#[derive(Serialize, Deserialize)]
pub struct FilesAndItems {
    pub files: Vec<Stored>,
    pub checklist_items: Vec<(u32, Stored)>,
}

#[derive(Serialize, Deserialize)]
pub struct SubtaskParcel {
    pub entry: Stored,
    pub prompt: String,
    pub position: u32,
    pub is_unprompted: bool,
    pub identity: Option<Identity>,
}

#[derive(Serialize, Deserialize)]
pub struct BlockParcel {
    pub number: u32,
    pub subtask: u32,
    pub role: String,
    pub index: Option<u32>,
    pub at_millis: Option<i64>,
    pub block: Stored,
}

#[derive(Serialize, Deserialize)]
pub struct ListParcel {
    pub agent: Option<Agent>,
    pub place: Option<String>,
    pub team: Team,
    /// The latest write to any of its files.
    pub modified_millis: i64,
    pub problems: Vec<Problem>,
    pub registered_name: Option<String>,
    /// Each with its owner.
    pub facts: Vec<(String, Stored)>,
}

#[derive(Serialize, Deserialize)]
pub struct PlanParcel {
    pub summary: Stored,
    pub main: Option<String>,
    /// Empty if the plan cannot be read.
    pub tags: Vec<Plan>,
}
