//! Whether an agent's process is still the one that wrote its files.

use std::fs;

use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::{Platform, model::Timestamp};

/// A process's start is known to the second.
const SLACK_SECONDS: i64 = 5;

/// Numbers are used again, so the process must have begun when its file says: on Linux at the very
/// tick, and elsewhere before `seen_at`.
pub fn is_running(platform: Platform, pid: u32, proc_start: Option<&str>, seen_at: Timestamp) -> bool {
    if platform == Platform::Linux && cfg!(target_os = "linux") {
        let stat = fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
        // The program's name comes second, and may hold anything.
        let fields: Vec<_> = stat.rsplit_once(") ").map_or("", |(_, rest)| rest).split(' ').collect();
        let ticks = proc_start.filter(|start| start.bytes().all(|byte| byte.is_ascii_digit()));
        return fields.get(19).is_some_and(|start| {
            !["Z", "X"].contains(&fields[0]) && ticks.is_none_or(|ticks| ticks == *start)
        });
    }
    let (Ok(mut system), pid) = (System::new(), Pid::from_u32(pid)) else { return false };
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), true, ProcessRefreshKind::nothing());
    system.process(pid).is_some_and(|process| {
        process.status() != sysinfo::ProcessStatus::Zombie
            && i64::try_from(process.start_time())
                .is_ok_and(|start| start <= seen_at.millis() / 1000 + SLACK_SECONDS)
    })
}
