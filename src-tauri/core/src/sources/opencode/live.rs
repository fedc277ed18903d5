//! Whether a session's program still runs, and whether an open call waits for permission. No row says either.

use std::{
    fs::{self, File},
    io::{Read, Seek, SeekFrom},
    path::Path,
};

use super::paths::App;
use crate::{
    files,
    model::*,
    process::Presence,
    programs::Program,
    sources::{
        Observed, ProcessLookup, Stamp,
        json::{self, Members},
        observing::COMMAND_GRACE,
        places::name,
    },
};

/// How much of the log's end is looked through for a command's start.
const LOG_TAIL_BYTES: u64 = 256 * 1024;
/// A file's time comes from a coarser clock than a call's.
const CLOCK_SLACK: i64 = 50;

pub fn observe(session: &mut Observed, machine: &ProcessLookup) -> Process {
    // The plugin's events say which call waits, and nothing of what the session does.
    let signals: Vec<_> = session.actors.iter_mut().map(|actor| actor.signal.take()).collect();
    if session.is_over() {
        return Process::Unknown;
    }
    let (app, is_v2) = (App::of_agent(session.agent), session.lead().is_some_and(|lead| lead.is_in_service));
    let data = app.data(machine.account).map(|data| files::real(&data));
    let is_own = app.databases(machine.account).iter().any(|file| files::real(file) == session.place);
    let process = match is_own {
        true if is_v2 && has_service(app, machine) => session.alive(),
        true => own_process(app, session, machine),
        false => Process::Unknown,
    };
    let data = data.filter(|_| is_own).or(session.place.parent().map(Path::to_owned)).unwrap_or_default();
    let waits = |call: &&PendingCall| {
        let age = machine.now.millis() - call.at.millis();
        match call.verb {
            Verb::Run => age >= COMMAND_GRACE && (!is_v2 || !has_started(&data, call)),
            Verb::Edit | Verb::Read => age >= FILE_GRACE,
            _ => false,
        }
    };
    for (actor, signal) in session.actors.iter_mut().zip(signals) {
        let Some(activity) = actor.activity.as_ref().filter(|it| matches!(it.sign, Sign::Calls(_))) else {
            continue;
        };
        let asked = signal.as_ref().and_then(|signal| signal.pending.first()).and_then(|asked| {
            let own = activity.pending.iter().find(|call| call.id == asked.id && call.at <= asked.at);
            own.or(Some(asked).filter(|asked| asked.at >= activity.at))
        });
        // With a plugin that has heard an answer since, a slow call is known not to wait.
        let is_unheard = |call: &&PendingCall| signal.as_ref().is_none_or(|signal| signal.at < call.at);
        let waiting = asked.or_else(|| activity.pending.iter().filter(is_unheard).find(waits));
        if let Some(call) = waiting.cloned() {
            actor.wait_for(vec![call]);
        }
    }
    process
}

/// A service's file stays after a crash. It also holds a password, so only its `pid` is taken.
fn has_service(app: App, machine: &ProcessLookup) -> bool {
    let entries = app.state(machine.account).and_then(|folder| fs::read_dir(folder).ok());
    let files = entries.into_iter().flatten().flatten().map(|entry| entry.path());
    files.filter(|file| name(file).starts_with("service") && name(file).ends_with(".json")).any(|file| {
        let pid = json::read_value(&file, &mut Vec::new()).number("pid");
        let written = Timestamp::from_millis(Stamp::of_file(&file).modified_millis);
        let presence = |(pid, at)| (machine.presence)(machine.account.platform, pid as u32, None, at);
        pid.zip(written).is_some_and(|it: (f64, _)| presence(it) != Presence::Gone)
    })
}

pub fn program(app: App) -> Program {
    let names: &[&str] = if app.name == "kilo" { &["kilo", ".kilo"] } else { &["opencode", ".opencode"] };
    Program { names, is_it: |_, _| true }
}

/// With no service, a session runs in a terminal's process in its folder, or in a server's, which can be anywhere.
fn own_process(app: App, session: &Observed, machine: &ProcessLookup) -> Process {
    let Some(all) = (machine.running)(&program(app)) else {
        return Process::Unknown;
    };
    let candidates: Vec<_> = all.iter().filter(|process| session.may_run_in(process)).collect();
    let is_server =
        |args: &[String]| args.iter().any(|arg| ["serve", "web", "acp", "--dir"].contains(&arg.as_str()));
    if candidates.iter().any(|process| session.shares_folder_with(process) == Some(true)) {
        session.alive()
    } else if candidates.iter().any(|it| is_server(&it.args) || session.shares_folder_with(it).is_none()) {
        Process::Unknown
    } else {
        Process::Dead
    }
}

/// In version 2, a command's start makes a file for its output, and a line in the log. Only the line tells whose it is.
fn has_started(data: &Path, call: &PendingCall) -> bool {
    let since = call.at.millis() - CLOCK_SLACK;
    let mut projects = fs::read_dir(data.join("shell")).into_iter().flatten().flatten();
    projects.any(|project| Stamp::of_file(&project.path()).modified_millis >= since)
        && !only_others_started(
            &data.join("log").join("opencode.log"),
            call.command().unwrap_or_default(),
            since,
        )
}

fn only_others_started(log: &Path, command: &str, since: i64) -> bool {
    let mut bytes = Vec::new();
    let skipped = fs::metadata(log).map_or(0, |file| file.len()).saturating_sub(LOG_TAIL_BYTES);
    let read = |mut file: File| {
        file.seek(SeekFrom::Start(skipped))
            .and_then(|_| file.take(2 * LOG_TAIL_BYTES).read_to_end(&mut bytes))
    };
    if !log.is_file() || File::open(log).and_then(read).is_err() {
        return false;
    }
    let text = json::decode(&bytes);
    let time = |line: &str| {
        Timestamp::parse(line.strip_prefix("timestamp=")?.split(' ').next()?).map(Timestamp::millis)
    };
    let reaches_back = skipped == 0 || text.lines().find_map(time).is_some_and(|first| first < since);
    let is_start = |line: &&str| line.contains("message=\"spawning process\"") && time(line) >= Some(since);
    // The log quotes a command twice over, so only its first words are compared, with no punctuation.
    let letters = |text: &str| text.chars().filter(char::is_ascii_alphanumeric).collect::<String>();
    let opening: String =
        letters(command.split(['\n', '\t', '\r']).next().unwrap_or_default()).chars().take(60).collect();
    let mut starts = text.lines().filter(is_start).filter(|line| !line.contains(" command=git ")).peekable();
    reaches_back && starts.peek().is_some() && !starts.any(|line| letters(line).contains(&opening))
}
