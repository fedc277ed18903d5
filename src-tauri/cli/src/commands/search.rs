use yardlight_core::{
    Result, Yardlight,
    model::{Hit, Place, SearchQuery},
    text::{last_segment, one_line},
};

use super::catch_up;
use crate::{
    args::now::Search,
    output::{Output, agent_label, local_time},
};

pub fn run(app: &Yardlight, args: Search, output: Output) -> Result<()> {
    catch_up(app)?;
    let Search { words, project, agent, kind, since, until, limit } = args;
    let is_filtered = project.is_some() || agent.is_some() || kind.is_some() || since.or(until).is_some();
    let found = app.search(SearchQuery {
        text: words.join(" "),
        project,
        agent,
        kind,
        since,
        until,
        limit: Some(limit),
    })?;
    output.show(&found, |found| match &found.hits[..] {
        [] if is_filtered => "Nothing matches with these filters. Try without them.".into(),
        [] => "Nothing matches. Each word must be the start of a word, or of a part of an identifier.".into(),
        hits => hits.iter().map(describe).collect::<Vec<_>>().join("\n\n"),
    })
}

fn describe(hit: &Hit) -> String {
    let place = match &hit.place {
        Place::Session { id, subtask: Some(index) } => format!("session {id}, subtask {index}"),
        Place::Plan { tag: Some(tag), task: Some(task), .. } => {
            format!("Taskmaster {} {task} in {tag}", hit.kind.id())
        }
        _ => format!("{} {}", hit.kind.id(), hit.id),
    };
    let facts = [
        Some(place),
        hit.project.as_deref().map(|project| last_segment(project).into()),
        hit.agent.as_ref().map(|agent| agent_label(agent).into()),
        hit.timestamp.map(|time| local_time(Some(time))),
        hit.removed.then(|| "removed".into()),
    ];
    let marked = hit
        .snippet_parts
        .iter()
        .map(|piece| if piece.matched { format!("[{}]", piece.text) } else { piece.text.clone() });
    let facts = one_line(&facts.into_iter().flatten().collect::<Vec<_>>().join(" · "), 200);
    format!("{}\n  {facts}\n  {}", one_line(&hit.title, 100), marked.collect::<String>())
}
