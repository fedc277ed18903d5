//! Reads a thread's files in order. Each rewind begins another, and leaves the one before it whole.

use serde::{Deserialize, Serialize};

use super::{paths::CODEX, reader::Reader};
use crate::sources::{
    Location, Sink,
    event_log::{Continuity, EventLog},
};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Bookmark {
    /// The file that is being read, and how many came before it.
    part: u64,
    earlier: usize,
    log: EventLog,
    reader: Reader,
}

pub fn read(locations: &[Location], bookmark: Option<Bookmark>, out: &mut Sink) -> Option<Bookmark> {
    let (first, last) = (locations.first()?, locations.last()?);
    let start = || Bookmark { part: first.part, ..Bookmark::default() };
    let earlier = |part| locations.iter().filter(|location| location.part < part).count();
    let mut mark = match bookmark {
        Some(mark) if earlier(mark.part) <= mark.earlier => mark,
        None if locations.len() == 1 => Bookmark { log: EventLog::of_stored(out), ..start() },
        // A file that comes before what was read has turned up.
        _ => {
            out.restart();
            start()
        }
    };
    let mut place = earlier(mark.part);
    while let Some(location) = locations.get(place) {
        if location.part != mark.part {
            mark = Bookmark {
                part: location.part,
                earlier: place,
                log: EventLog::default(),
                reader: mark.reader.for_next_file(),
            };
        }
        let Some((lines, standing)) = mark.log.open(&location.place, out) else { break };
        match standing {
            // One of the files before it has gone.
            Continuity::Rewritten if place < mark.earlier => mark.log.step_over_what_is_stored(),
            Continuity::Rewritten => {
                out.restart();
                (mark, place) = (start(), 0);
                continue;
            }
            Continuity::Continued | Continuity::Replaced => {}
        }
        let reader = &mut mark.reader;
        mark.log.read(&location.place, lines, out, |out, record, is_known| {
            if !is_known {
                reader.take(out, record, &location.id);
            }
        });
        if out.rows.is_unfinished {
            break;
        }
        place += 1;
    }
    let about = &mut out.totals.about;
    (about.agent, about.path) = (CODEX, last.place.display().to_string());
    about.title = last.title.clone().or(about.title.take());
    out.activity = mark.reader.activity(out);
    Some(mark)
}
