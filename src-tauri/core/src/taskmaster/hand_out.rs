//! Writes the prompt that gives a task to an agent.

use std::borrow::Cow;

use crate::{
    model::{HAND_OUT_OPENING, Plan, PlanTask},
    text::one_line,
};

/// A session is linked to its task by the first two lines. The second starts so.
pub const FOLDER_LINE: &str = "Folder: ";

/// As a prompt spells it.
pub fn title_line(title: &str) -> String {
    one_line(title, 500)
}

/// Past `max_bytes`, the long texts are cut, and the way to report back stays.
pub fn prompt(plan: &Plan, task: &PlanTask, can_claim: bool, max_bytes: usize) -> String {
    let opening = format!(
        "{HAND_OUT_OPENING} {} in the tag {}: {}\n{FOLDER_LINE}{}\nPlan: {}\n",
        task.id,
        plan.tag,
        title_line(&task.title),
        plan.project,
        plan.file
    );
    let parent = task.id.rsplit_once('.').and_then(|(id, _)| plan.row(id));
    let mut body = texts_of(task, "##");
    body += &section(
        "##",
        "Subtasks",
        &task
            .subtasks
            .iter()
            .map(|row| format!("{}\n{}", line("###", row), texts_of(row, "####")))
            .collect::<Vec<_>>()
            .join("\n"),
    );
    let needs: Vec<_> =
        task.dependencies.iter().chain(parent.iter().flat_map(|parent| &parent.dependencies)).collect();
    let need =
        |id: &&String| plan.row(id).map_or(format!("- {id}, which is not in the plan"), |row| line("-", row));
    body += &section("##", "It depends on", &needs.iter().map(need).collect::<Vec<_>>().join("\n"));
    if let Some(parent) = parent {
        let others: Vec<_> =
            parent.subtasks.iter().filter(|row| row.key != task.key).map(|row| line("-", row)).collect();
        body += &format!("\n## It is part of task {}: {}\n", parent.id, title_line(&parent.title));
        body += &(texts_of(parent, "###")
            + &section("###", "Its other subtasks, which are not yours", &others.join("\n")));
    }
    let (closing, cut) = (
        how_to_report(plan, task, can_claim),
        "\n\n[Cut short here. Ask again with `full` and this id, and without `claim`, for the rest.]\n",
    );
    let room = max_bytes.saturating_sub(opening.len() + closing.len() + cut.len());
    if body.len() > room {
        body.truncate(body.floor_char_boundary(room));
        body += cut;
    }
    opening + &body + &closing
}

fn line(mark: &str, task: &PlanTask) -> String {
    format!("{mark} {} {} ({})", task.id, title_line(&task.title), one_line(&task.status, 40))
}

fn section(level: &str, heading: &str, text: &str) -> String {
    if text.trim().is_empty() { String::new() } else { format!("\n{level} {heading}\n\n{}\n", text.trim()) }
}

fn texts_of(task: &PlanTask, level: &str) -> String {
    let details: Vec<_> = task
        .thread
        .iter()
        .filter(|entry| entry.timestamp.is_none())
        .map(|entry| entry.text.as_str())
        .collect();
    let notes: Vec<_> = task
        .thread
        .iter()
        .filter_map(|entry| Some(format!("{}:\n{}", entry.timestamp?.utc().format("%F"), entry.text)))
        .collect();
    let parts = [
        ("Description", task.description.clone()),
        ("Details", details.join("\n\n")),
        ("Test strategy", task.test_strategy.clone()),
        ("Notes so far", notes.join("\n\n")),
    ];
    parts.iter().map(|(heading, text)| section(level, heading, text)).collect()
}

/// The arguments that name the task.
fn address(plan: &Plan, task: &PlanTask) -> String {
    fn quoted(text: &str) -> Cow<'_, str> {
        shlex::try_quote(text).unwrap_or_default()
    }
    format!("--project {} --tag={} --id={}", quoted(&plan.project), quoted(&plan.tag), quoted(&task.id))
}

/// Unlike a status, a claim fails if another agent has the task, and takes the subtasks with it.
pub fn claim_step(plan: &Plan, task: &PlanTask) -> String {
    format!(
        "Before you begin, claim it. If that fails, stop and say so.\n\n    yardlight hand-out {} --claim\n\n",
        address(plan, task)
    )
}

fn how_to_report(plan: &Plan, task: &PlanTask, can_claim: bool) -> String {
    let which = address(plan, task);
    let start = match task.status.as_str() {
        _ if can_claim => claim_step(plan, task),
        "in-progress" => String::new(),
        _ => format!("Before you begin:\n\n    yardlight set-status {which} --status in-progress\n\n"),
    };
    format!(
        "\n## How to report back\n\n{start}\
         Note each finding that the next person will need:\n\n    yardlight notes add {which} --text 'What you found'\n\n\
         When the work is done and its tests pass:\n\n    yardlight set-status {which} --status done\n\n\
         If you cannot finish, note why and set the status to blocked. Do not edit the plan's file by hand.\n\
         End with a short account of what you changed and how you checked it.\n"
    )
}
