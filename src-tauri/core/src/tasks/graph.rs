//! The dependency graph of a list, with its longest open chain, its cycles and its Mermaid text.

use std::{collections::HashMap, fmt::Write, iter};

use petgraph::{algo::kosaraju_scc, graphmap::DiGraphMap, visit::DfsPostOrder};

use crate::{model::*, text::one_line};

type Links = DiGraphMap<usize, ()>;

/// Leaves out the tasks that were deleted, or left the list unfinished.
pub fn graph(list_id: &str, tasks: &[Task]) -> TaskGraph {
    let tasks: Vec<_> =
        tasks.iter().filter(|task| task.is_open() || task.status == TaskStatus::Completed).collect();
    let places: HashMap<_, _> = tasks.iter().enumerate().map(|(at, task)| (&task.id, at)).collect();
    let mut edges = Vec::new();
    for (to, task) in tasks.iter().enumerate() {
        edges.extend(task.blocker_ids.iter().filter_map(|id| Some((*places.get(id)?, to))));
    }
    let open =
        Links::from_edges(edges.iter().filter(|(from, to)| tasks[*from].is_open() && tasks[*to].is_open()));
    let chain = longest_chain(&open);
    let is_on_chain = |edge: &(usize, usize)| chain.windows(2).any(|pair| (pair[0], pair[1]) == *edge);
    let ids = |places: &[usize]| places.iter().map(|at| tasks[*at].id.clone()).collect();
    let mut cycles = kosaraju_scc(&open);
    cycles.retain(|group| group.len() > 1 || open.contains_edge(group[0], group[0]));
    cycles.iter_mut().for_each(|group| group.sort());

    let node = |task: &&Task| GraphNode {
        id: task.id.clone(),
        task_id: task.task_id.clone(),
        subject: task.subject.clone(),
        status: task.status,
        owner: task.owner.clone(),
        blocked: task.blocked,
        available: task.available,
    };
    let edge = |edge: &(usize, usize)| GraphEdge {
        from: tasks[edge.0].id.clone(),
        to: tasks[edge.1].id.clone(),
        on_longest_chain: is_on_chain(edge),
    };
    TaskGraph {
        list_id: list_id.into(),
        nodes: tasks.iter().map(node).collect(),
        edges: edges.iter().map(edge).collect(),
        longest_open_chain: ids(&chain),
        cycles: cycles.iter().map(|group| ids(group)).collect(),
        mermaid: mermaid(&tasks, &edges, is_on_chain),
    }
}

/// An edge that closes a cycle leads to a node that is not finished yet, and so is left out.
fn longest_chain(links: &Links) -> Vec<usize> {
    let mut onward: HashMap<usize, (usize, Option<usize>)> = HashMap::new();
    let mut walk = DfsPostOrder::empty(links);
    for start in links.nodes() {
        walk.move_to(start);
        while let Some(node) = walk.next(links) {
            let finished =
                links.neighbors(node).filter_map(|next| Some((onward.get(&next)?.0 + 1, Some(next))));
            let best = finished.max_by_key(|(length, next)| (*length, std::cmp::Reverse(*next)));
            onward.insert(node, best.unwrap_or((1, None)));
        }
    }
    let starts = onward.iter().filter(|(_, (length, _))| *length > 1);
    let start =
        starts.max_by_key(|(node, (length, _))| (*length, std::cmp::Reverse(**node))).map(|(node, _)| *node);
    iter::successors(start, |node| onward[node].1).collect()
}

fn mermaid(
    tasks: &[&Task],
    edges: &[(usize, usize)],
    is_on_chain: impl Fn(&(usize, usize)) -> bool,
) -> String {
    let mut text = String::from("graph TD\n");
    for (at, task) in tasks.iter().enumerate() {
        let label = escaped(&format!("#{} {}", task.task_id, one_line(&task.subject, 80)));
        let class = if task.blocked { "blocked" } else { task.status.id() };
        let _ = writeln!(text, "    t{}[\"{label}\"]:::{class}", at + 1);
    }
    for edge in edges {
        let arrow = if is_on_chain(edge) { "==>" } else { "-->" };
        let _ = writeln!(text, "    t{} {arrow} t{}", edge.0 + 1, edge.1 + 1);
    }
    for (class, colour) in GRAPH_COLOURS {
        let _ = writeln!(text, "    classDef {class} stroke:{colour},stroke-width:2px");
    }
    text
}

/// Whatever Mermaid could take for markup is written as one of its entity codes.
fn escaped(label: &str) -> String {
    let mut text = String::new();
    for c in label.chars().filter(|c| !c.is_control()) {
        if c.is_ascii_punctuation() && !".,-_/()'?!+=".contains(c) {
            let _ = write!(text, "#{};", c as u32);
        } else {
            text.push(c);
        }
    }
    text
}
