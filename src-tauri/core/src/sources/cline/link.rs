//! Finds each logged prompt in the API history.
//!
//! Indexes and times only suggest a place. The prompt's text must confirm it, and a prompt that
//! cannot be confirmed is reported as absent rather than guessed at.

use super::{history::Entry, log::Record, wrappers::Wrapper};

#[derive(Debug, Clone, Copy)]
pub struct Link {
    /// The message that holds the prompt.
    pub index: usize,
    /// Which of the wrappers it is. A prompt with no text may have none.
    pub wrapper: Option<usize>,
}

/// One answer for each of the log's turns. The places never decrease.
pub fn link(turns: &[&[Record]], entries: &[Entry], wrappers: &[Wrapper]) -> Vec<Option<Link>> {
    let mut links = vec![None; turns.len()];
    if turns.is_empty() || entries.is_empty() {
        return links;
    }
    let first_wrapper = wrappers.first().filter(|wrapper| wrapper.index == 0).map(|_| 0);
    links[0] = Some(Link { index: 0, wrapper: first_wrapper });
    let first_free = first_wrapper.map_or(0, |_| 1);

    // Last to first, so that a "continue" that was cut from the history cannot claim a later one.

    let (mut free_end, mut latest) = (wrappers.len(), entries.len());
    for (number, turn) in turns.iter().enumerate().skip(1).rev() {
        let Some(index) = expected_index(turn, entries).filter(|index| *index <= latest) else {
            continue;
        };
        let prompt = &turn[0].text;
        let confirms = |number: &usize| wrappers[*number].index == index && wrappers[*number].holds(prompt);
        let wrapper = (first_free..free_end).rev().find(confirms);
        let only_images = prompt.trim().is_empty() && entries.get(index).is_some_and(Entry::has_image);
        if wrapper.is_some() || only_images {
            links[number] = Some(Link { index, wrapper });
            (free_end, latest) = (wrapper.unwrap_or(free_end), index);
        }
    }

    // The rest are searched for between their neighbours.
    let (mut free_start, mut earliest) = (first_free, 0);
    for (number, turn) in turns.iter().enumerate().skip(1) {
        if links[number].is_none() {
            let later = || links[number..].iter().flatten();
            let free_end = later().find_map(|link| link.wrapper).unwrap_or(wrappers.len());
            let places = earliest..=later().next().map_or(entries.len(), |link| link.index);
            let found = (free_start..free_end).find(|&number| {
                let wrapper = &wrappers[number];
                places.contains(&wrapper.index)
                    && !is_older(wrapper.index, entries, &turn[0])
                    && wrapper.holds(&turn[0].text)
            });
            links[number] = found.map(|number| Link { index: wrappers[number].index, wrapper: Some(number) });
        }
        if let Some(link) = links[number] {
            (free_start, earliest) = (link.wrapper.map_or(free_start, |number| number + 1), link.index);
        }
    }
    links
}

/// `None` for the oldest logs, which have neither indexes nor times. Counting their requests goes
/// wrong at the first resume, so their prompts are matched in order, by text alone.
fn expected_index(turn: &[Record], entries: &[Entry]) -> Option<usize> {
    let prompt = &turn[0];
    if prompt.history_len.is_some() {
        // A request is logged just before its message is added, so it knows that message's place.
        // The prompt's own index can be one short of it, two short, or equal.
        return turn.iter().find(|record| record.is_request())?.history_len;
    }
    let since = prompt.timestamp?;
    entries.iter().position(|entry| entry.from_user && !entry.is_summary && entry.timestamp >= Some(since))
}

fn is_older(index: usize, entries: &[Entry], prompt: &Record) -> bool {
    match (prompt.history_len, entries[index].timestamp) {
        (Some(length), _) => index + 1 < length,
        (None, Some(time)) => Some(time) < prompt.timestamp,
        (None, None) => false,
    }
}
