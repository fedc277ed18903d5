//! Whether a session's program still runs, and whether a call waits for approval. No file says either.

use super::paths;
use crate::{
    files,
    model::*,
    programs::{Program, Running},
    sources::{
        Observed, ProcessLookup,
        observing::{COMMAND_GRACE, runs},
    },
    text::last_segment,
};

/// Node names its process after its main thread in some versions.
pub const PROGRAM: Program = Program { names: &["node", "mainthread", "gemini", "bun"], is_it };

fn is_it(name: &str, args: &[String]) -> bool {
    let is_script =
        |arg: &String| matches!(last_segment(arg), "gemini" | "gemini.js") || arg.contains("gemini-cli");
    // What follows the script is that script's own, as in `node server.js --provider gemini`.
    let script = args.iter().skip(1).find(|arg| !arg.starts_with('-') && *arg != "run");
    name.starts_with("gemini") || args.first().into_iter().chain(script).any(is_script)
}

pub fn observe(session: &mut Observed, machine: &ProcessLookup) -> Process {
    // No hook tells of an answer, and a subagent's request comes under its parent's id. Any later work ends it.
    let latest = session.actors.iter().filter_map(|actor| Some(actor.activity.as_ref()?.at)).max();
    session.actors.iter_mut().for_each(|actor| drop(actor.signal.take_if(|signal| Some(signal.at) < latest)));
    let home = paths::home_of(session.place);
    let is_own = || paths::homes(machine.account).iter().any(|own| Some(files::real(own).as_path()) == home);
    let Some(mut all) = (!session.is_over() && is_own()).then(|| (machine.running)(&PROGRAM)).flatten()
    else {
        return Process::Unknown;
    };
    all.retain(|process| session.may_run_in(process) && session.shares_folder_with(process) != Some(false));
    if all.is_empty() {
        return Process::Dead;
    }
    let is_running =
        |call: &PendingCall| call.verb == Verb::Run && all.iter().any(|process| runs(process, call));
    // In a container, a command is no child of the program's.
    let is_contained = |it: &Running| {
        it.descendants
            .iter()
            .any(|child| ["docker", "podman", "lxc"].iter().any(|name| child.name.starts_with(name)))
    };
    let is_seen = !all.iter().any(is_contained);
    if session.actors.iter().flat_map(|actor| actor.pending()).any(is_running) {
        session.actors.iter_mut().for_each(|actor| actor.signal = None);
    } else if is_seen && session.actors.iter().all(|actor| actor.signal.is_none()) {
        // A subagent at work keeps the calls beside it open too.
        let is_at_work = |helper: &&mut Actor| helper.activity.as_ref().is_some_and(|it| !it.sign.is_over());
        let leads = usize::from(session.actors.iter().skip(1).any(is_at_work));
        for actor in session.actors.iter_mut().skip(leads).filter(|actor| waits(actor, machine.now)) {
            actor.wait_for(actor.pending().to_vec());
        }
    }
    if all.iter().any(|process| session.shares_folder_with(process) == Some(true)) {
        session.alive()
    } else {
        Process::Unknown
    }
}

/// For calls of which no command runs. They end together, so one that may be slow leaves all of them unclear.
fn waits(actor: &Actor, now: Timestamp) -> bool {
    let is_calling = |activity: &Activity| matches!(&activity.sign, Sign::Calls(_));
    let calls = actor.pending();
    let grace = if calls.iter().all(|call| call.verb == Verb::Run) { COMMAND_GRACE } else { FILE_GRACE };
    actor.activity.as_ref().is_some_and(is_calling)
        && calls.iter().any(|call| matches!(call.verb, Verb::Run | Verb::Edit))
        && calls.iter().all(|call| {
            matches!(call.verb, Verb::Run | Verb::Edit | Verb::Read)
                && now.millis() - call.at.millis() >= grace
        })
}
