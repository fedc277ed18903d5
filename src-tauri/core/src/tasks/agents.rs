//! Who works a list: a registered name, else a team member, else the session.

use crate::model::{AgentKind, Member, Task, TaskStatus, Team, Timestamp};

/// An agent as one list knows it.
pub struct AgentRow {
    pub id: String,
    pub kind: AgentKind,
    /// A session's agent goes by its list's title.
    pub name: Option<String>,
    pub color: Option<String>,
    /// Where a member last worked.
    pub session_id: Option<String>,
    pub updated_at: Option<Timestamp>,
}

fn is_lead(team: &Team, name: &str) -> bool {
    matches!(name, "team-lead" | "lead") || team.lead_name.as_deref() == Some(name)
}

/// The owners of tasks, and the team's members but for a lead who owns none.
pub fn members(team: &Team, tasks: &[Task]) -> Vec<Member> {
    let owners: Vec<_> =
        tasks.iter().filter(|task| task.status != TaskStatus::Deleted).flat_map(|task| &task.owner).collect();
    let mut members = team.members.clone();
    members.retain(|member| !is_lead(team, &member.name) || owners.contains(&&member.name));
    for owner in owners {
        if !members.iter().any(|member| member.name == *owner) {
            members.push(Member { name: owner.clone(), color: None });
        }
    }
    members
}

/// Gives each task its agent, and returns the list's agents.
pub fn assign_agents(
    list_id: &str,
    registered: Option<&str>,
    team: &Team,
    tasks: &mut [Task],
) -> Vec<AgentRow> {
    let row = |id: &str, kind, name: Option<&str>| AgentRow {
        id: id.into(),
        kind,
        name: name.map(String::from),
        color: None,
        session_id: None,
        updated_at: None,
    };
    let mut agents = vec![match registered {
        Some(name) => row(name, AgentKind::Registered, registered),
        None => row(list_id, AgentKind::Session, None),
    }];
    for Member { name, color } in members(team, tasks) {
        if registered.is_none() && !is_lead(team, &name) {
            agents.push(AgentRow {
                color,
                ..row(&format!("{name}@{list_id}"), AgentKind::Member, Some(&name))
            });
        }
    }
    for task in tasks.iter_mut() {
        let member =
            agents.iter().position(|agent| agent.kind == AgentKind::Member && agent.name == task.owner);
        let agent = &mut agents[member.unwrap_or(0)];
        task.agent_id = agent.id.clone();
        if task.updated_at > agent.updated_at && task.status != TaskStatus::Pending {
            agent.updated_at = task.updated_at;
            agent.session_id = task.worked_in.as_ref().map(|spot| spot.session_id.clone());
        }
    }
    // Every session has a team of one when teams are on. With no task, that is no agent.
    if tasks.is_empty() && registered.is_none() && agents.len() == 1 {
        agents.clear();
    }
    agents
}
