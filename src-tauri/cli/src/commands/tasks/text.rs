//! Tasks as a person reads them in a terminal.

use chrono::Local;
use yardlight_core::{
    api::{ListPage, ProjectNames},
    model::*,
    text::{counted, one_line},
};

use crate::output::{self, agent_label, local_time, or_dash, project_name, table};

const NOTHING_YET: &str = "Some agents have no task tools unless they are turned on: \
    see `yardlight hooks status`. `yardlight tasks list --demo` shows invented tasks.";

pub fn numbered(ids: &[String]) -> String {
    ids.iter().map(|id| format!("#{id}")).collect::<Vec<_>>().join(", ")
}

pub fn state(task: &Task) -> &str {
    match task.status {
        TaskStatus::Completed => "completed",
        TaskStatus::Deleted => "deleted",
        _ if task.removed => "removed",
        TaskStatus::InProgress => "in progress",
        TaskStatus::Pending if task.blocked => "blocked",
        TaskStatus::Pending if task.available => "available",
        TaskStatus::Pending => task.status_name.as_deref().unwrap_or("assigned"),
    }
}

pub fn stats(stats: &TaskStats) -> String {
    let TaskStats { pending, in_progress, completed, blocked, available, completed_today } = stats;
    format!(
        "{in_progress} in progress, {pending} pending ({available} available, {blocked} blocked), \
         {completed} completed ({completed_today} today)"
    )
}

/// A table for each list, since a list's id is too long for a column.
pub fn tasks(page: &TaskPage, is_narrowed: bool) -> String {
    if page.tasks.is_empty() {
        let has_none = !is_narrowed && page.stats == TaskStats::default() && page.problems.is_empty();
        let verdict = if has_none { format!("No tasks. {NOTHING_YET}") } else { "No task matches.".into() };
        return verdict + &output::problems(&page.problems);
    }
    let row = |task: &Task| {
        let waits = if task.blocked {
            format!(" (waits for {})", numbered(&task.open_blockers))
        } else {
            String::new()
        };
        let (owner, time) =
            (task.owner.as_deref().map(|owner| one_line(owner, 24)), task.elapsed_seconds.map(duration));
        [
            one_line(&task.task_id, 24),
            one_line(state(task), 24),
            or_dash(owner),
            or_dash(time),
            one_line(task.label(), 90) + &waits,
        ]
    };
    let tables = by_list(&page.tasks).into_iter().map(|(list, tasks)| {
        format!(
            "List {list}\n{}\n\n",
            table([">#", "STATE", "OWNER", ">TIME", "TASK"], tasks.into_iter().map(row))
        )
    });
    [tables.collect(), part_shown(page), stats(&page.stats), output::problems(&page.problems)].concat()
}

pub fn part_shown(page: &TaskPage) -> String {
    match page.tasks.len() < page.total_count as usize {
        true => format!("{} of {}. ", page.tasks.len(), counted(page.total_count, "task")),
        false => String::new(),
    }
}

pub fn by_list(tasks: &[Task]) -> Vec<(&str, Vec<&Task>)> {
    let mut lists: Vec<(&str, Vec<&Task>)> = Vec::new();
    for task in tasks {
        match lists.iter_mut().rfind(|(list, _)| *list == task.list_id) {
            Some((_, own)) => own.push(task),
            None => lists.push((&task.list_id, vec![task])),
        }
    }
    lists
}

pub fn task(task: &Task, events: &[TaskEvent]) -> String {
    let time = |time: Option<Timestamp>| time.map_or("unknown".into(), |_| local_time(time));
    let worked_in =
        |spot: &SessionSpot| format!("session {}, subtask {}", spot.session_id, spot.subtask_index);
    let facts = [
        ("List", Some(task.list_id.clone())),
        (
            "State",
            Some(format!(
                "{}{}",
                state(task),
                or_empty(task.removed && task.status == TaskStatus::Completed, ", and gone from its list")
            )),
        ),
        ("Owner", task.owner.clone()),
        ("Waits for", Some(numbered(&task.open_blockers))),
        (
            "Came after",
            Some(numbered(
                &task
                    .blocked_by
                    .iter()
                    .filter(|id| !task.open_blockers.contains(id))
                    .cloned()
                    .collect::<Vec<_>>(),
            )),
        ),
        ("Blocks", Some(numbered(&task.blocks))),
        ("Created", Some(time(task.created_at))),
        ("Started", (task.status != TaskStatus::Pending).then(|| time(task.started_at))),
        ("Completed", (task.status == TaskStatus::Completed).then(|| time(task.completed_at))),
        ("Time", task.elapsed_seconds.map(duration)),
        ("Worked in", task.worked_in.as_ref().map(worked_in)),
        ("Metadata", (!task.metadata.is_empty()).then(|| serde_json::json!(task.metadata).to_string())),
    ];
    let facts = facts
        .into_iter()
        .filter_map(|(name, value)| Some(format!("{name:<11}{}\n", value.filter(|it| !it.is_empty())?)));
    let parts = [
        format!("#{} {}", task.task_id, task.subject),
        facts.collect(),
        task.description.clone(),
        history(events),
    ];
    parts.iter().map(|part| part.trim_end()).filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}

fn or_empty(applies: bool, text: &str) -> &str {
    if applies { text } else { "" }
}

pub fn change(event: &TaskEvent) -> String {
    let is_shown = |field: &&Field| field.name != "status" || event.kind == TaskEventKind::Found;
    let fields = event
        .changes
        .iter()
        .filter(is_shown)
        .map(|field| format!(", {} {}", field.name, one_line(&field.value, 30)));
    event.kind.to_string() + &fields.collect::<String>()
}

pub fn history(events: &[TaskEvent]) -> String {
    let row = |event: &TaskEvent| {
        let when = event.timestamp.map_or("unknown".into(), |_| local_time(event.timestamp));
        [
            when,
            event.task_id.clone(),
            or_dash(event.actor.as_ref()),
            one_line(&change(event), 44),
            one_line(&event.subject, 70),
        ]
    };
    if events.is_empty() {
        "No changes.".into()
    } else {
        table(["WHEN", ">#", "BY", "CHANGE", "TASK"], events.iter().map(row))
    }
}

pub fn lists(page: &ListPage, names: &ProjectNames, is_narrowed: bool) -> String {
    if page.task_lists.is_empty() && is_narrowed {
        return "No list matches. --agent takes an id or a name from `yardlight tasks agents`.".into();
    }
    if page.task_lists.is_empty() {
        return format!("No task lists. {NOTHING_YET}");
    }
    let row = |list: &TaskList| {
        let agent = list.agent_name.as_deref().unwrap_or(agent_label(&list.program));
        [
            list.list_id.clone(),
            local_time(list.last_seen),
            one_line(agent, 24),
            project_name(names, list.project.as_deref()),
            format!("{}/{}", list.stats.completed, list.task_count),
            one_line(&list.title, 60),
        ]
    };
    let rows =
        table(["LIST", "LAST SEEN", "AGENT", "PROJECT", ">DONE", "TITLE"], page.task_lists.iter().map(row));
    rows + &output::problems(page.task_lists.iter().flat_map(|list| &list.problems))
}

pub fn agents(page: &AgentPage) -> String {
    if page.agents.is_empty() {
        return format!("No agent has tasks. {NOTHING_YET}");
    }
    let row = |agent: &AgentSummary| {
        let TaskStats { in_progress, pending, blocked, completed_today, .. } = agent.stats;
        let [active, pending, blocked, today] =
            [in_progress, pending, blocked, completed_today].map(|count| count.to_string());
        let doing =
            agent.doing.first().map(|task| format!(": {}", one_line(task.label(), 50))).unwrap_or_default();
        [
            agent.id.clone(),
            local_time(agent.last_seen),
            active,
            pending,
            blocked,
            today,
            one_line(&agent.name, 40) + &doing,
        ]
    };
    table(
        ["ID", "LAST SEEN", ">ACTIVE", ">PENDING", ">BLOCKED", ">TODAY", "AGENT"],
        page.agents.iter().map(row),
    )
}

pub fn update(update: &TaskUpdate) -> String {
    let time = update
        .timestamp
        .map_or("--:--:--".into(), |time| time.utc().with_timezone(&Local).format("%H:%M:%S").to_string());
    let kind = update.event_type;
    let Some(task) = &update.task else {
        return format!("{time}  {kind:<7}  Changes were missed or forgotten. List the tasks again.");
    };
    let owner = task.owner.as_ref().map(|owner| format!(" ({owner})")).unwrap_or_default();
    format!(
        "{time}  {kind:<7}  {:<11}  {}",
        state(task),
        one_line(&format!("{}  {}{owner}", task.id, task.subject), 200)
    )
}
