use yardlight_core::{
    Result, Yardlight,
    model::{Hit, Hits, Place, SearchQuery, Within},
    text::{last_segment, one_line},
};

use super::catch_up;
use crate::{
    args::now::Search,
    output::{Output, agent_label, local_time},
};

pub fn run(app: &Yardlight, args: Search, output: Output) -> Result<()> {
    catch_up(app)?;
    super::warn_of_unknown(app, args.project.as_deref());
    let Search { words, regex, within, session, project, machine, agent, kind, since, until, limit } = args;
    let is_filtered = [
        project.is_some(),
        machine.is_some(),
        agent.is_some(),
        kind.is_some(),
        since.or(until).is_some(),
        within.is_some(),
        session.is_some(),
    ];
    let mut query = SearchQuery {
        text: words.join(" "),
        regex: Some(regex),
        within,
        session,
        project,
        machine,
        agent,
        kind,
        since,
        until,
        ..SearchQuery::default()
    };
    let mut all = Hits { next: Some(String::new()), ..Hits::default() };
    // A pattern's hits are printed as they are found, and Ctrl+C stops it at any time.
    while all.next.is_some() && all.hits.len() < limit as usize {
        (query.cursor, query.limit) = (all.next.take(), Some(limit - all.hits.len() as u32));
        let found = app.search(query.clone())?;
        (all.more, all.next) = (found.more, found.next);
        for hit in found.hits {
            match all.hits.iter().position(|it| {
                regex && (it.found_in, &it.snippet) == (hit.found_in, &hit.snippet) && it.line.is_some()
            }) {
                Some(first) => {
                    all.hits[first].repeat_count +=
                        hit.repeat_count + u32::from(all.hits[first].place != hit.place)
                }
                None if all.hits.len() == limit as usize => (all.more, all.next) = (true, None),
                None if !output.json && !output.print_line(&format!("{}\n", describe(&hit)))? => {
                    return Ok(());
                }
                None => all.hits.push(hit),
            }
        }
    }
    let footer = match all.hits.len() {
        _ if output.json => return output.show(&all, |_| String::new()),
        _ if all.more => "There may be more. Raise --limit, or narrow the search.",
        0 if is_filtered.contains(&true) => "Nothing matches with these filters. Try without them.",
        0 if regex => "Nothing matches.",
        0 => {
            "Nothing matches. Each word must be the start of a word, or of a part of an identifier. --regex finds any text."
        }
        _ => return Ok(()),
    };
    output.print_line(footer).map(drop)
}

fn describe(hit: &Hit) -> String {
    let place = match &hit.place {
        Place::Session { id, subtask: Some(index), message } => {
            format!(
                "session {id}, subtask {index}{}",
                message.map(|it| format!(", message {it}")).unwrap_or_default()
            )
        }
        Place::Plan { tag: Some(tag), task: Some(task), .. } => {
            format!("Taskmaster {} {task} in {tag}", hit.kind.id())
        }
        _ => format!("{} {}", hit.kind.id(), hit.id),
    };
    let facts = [
        Some(place),
        hit.project.as_deref().map(|project| last_segment(project).into()),
        hit.machine.as_ref().map(|name| format!("on {name}")),
        hit.branch.clone(),
        hit.agent.as_ref().map(|agent| agent_label(agent).into()),
        hit.timestamp.map(|time| local_time(Some(time))),
        hit.found_in.zip(hit.line).map(|(part, line)| format!("line {line} of the {}", <&str>::from(part))),
        (hit.repeat_count > 0).then(|| format!("{} times", hit.repeat_count + 1)),
        hit.removed.then(|| "removed".into()),
    ];
    let marked = hit
        .snippet_parts
        .iter()
        .map(|piece| if piece.matched { format!("[{}]", piece.text) } else { piece.text.clone() });
    let facts = one_line(&facts.into_iter().flatten().collect::<Vec<_>>().join(" · "), 300);
    let command = hit
        .command
        .as_ref()
        .filter(|_| hit.found_in != Some(Within::Command))
        .map(|it| format!("\n  $ {it}"));
    let fix = match hit.place {
        Place::Session { message: Some(at), .. } if hit.failed => {
            format!("\n  What fixed it: yardlight fix {} --message {at}", hit.id)
        }
        _ => String::new(),
    };
    format!(
        "{}\n  {facts}{}\n  {}{fix}",
        one_line(&hit.title, 100),
        command.unwrap_or_default(),
        marked.collect::<String>()
    )
}
