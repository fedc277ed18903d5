//! Tasks in few words, for an agent's context: a line each, with no padding and no times of day.

use yardlight_core::{api::ListPage, model::*, text::one_line};

use super::text::{self, numbered, state};

fn lines<T>(items: impl IntoIterator<Item = T>, line: impl Fn(T) -> String) -> String {
    items.into_iter().map(|item| one_line(&line(item), 300) + "\n").collect()
}

fn line(task: &Task) -> String {
    let owner = task.owner.as_ref().map(|owner| format!(" @{owner}")).unwrap_or_default();
    let waits = if task.blocked { format!(" <- {}", numbered(&task.open_blockers)) } else { String::new() };
    format!("#{} [{}] {}{owner}{waits}", task.task_id, state(task), one_line(&task.subject, 120))
}

pub fn tasks(page: &TaskPage) -> String {
    let lists = text::by_list(&page.tasks)
        .into_iter()
        .map(|(list, tasks)| format!("list {list}\n{}", lines(tasks, line)));
    format!("{}{}\n{}", text::part_shown(page), text::stats(&page.stats), lists.collect::<String>())
}

pub fn task(task: &Task) -> String {
    let blocks =
        if task.blocks.is_empty() { String::new() } else { format!(" -> {}", numbered(&task.blocks)) };
    format!("{}{blocks}\n{}", line(task), task.description)
}

pub fn graph(graph: &TaskGraph) -> String {
    let number = |id: &String| {
        graph
            .nodes
            .iter()
            .find(|node| node.id == *id)
            .map_or(String::new(), |node| format!("#{}", node.task_id))
    };
    let path = |ids: &[String], link: &str| ids.iter().map(number).collect::<Vec<_>>().join(link);
    let chain = Some(&graph.longest_open_chain).filter(|chain| !chain.is_empty());
    [
        format!("list {}\n", graph.list_id),
        lines(&graph.edges, |edge| format!("{} -> {}", number(&edge.from), number(&edge.to))),
        lines(chain, |chain| format!("longest open chain: {}", path(chain, " -> "))),
        lines(&graph.cycles, |cycle| format!("cycle: {}", path(cycle, ", "))),
    ]
    .concat()
}

pub fn history(events: &[TaskEvent]) -> String {
    lines(events, |event| format!("#{} {}", event.task_id, text::change(event)))
}

pub fn lists(page: &ListPage) -> String {
    lines(&page.task_lists, |list| {
        format!("{} {}/{} {}", list.list_id, list.stats.completed, list.task_count, list.title)
    })
}

pub fn agents(page: &AgentPage) -> String {
    lines(&page.agents, |agent| {
        format!("{}: {}", agent.id, agent.doing.first().map_or("nothing in progress".into(), line))
    })
}

pub fn update(update: &TaskUpdate) -> String {
    let task =
        update.task.as_ref().map(|task| format!(" {} {}", task.list_id, line(task))).unwrap_or_default();
    one_line(&format!("{}{task}", update.event_type), 300)
}
