use std::io::{self, IsTerminal};

use serde_json::json;
use yardlight_core::{
    Error, ErrorCode, Result, Yardlight,
    api::{AgentSetup, HookState, SettingsChange, SettingsEdit},
};

use crate::{
    args::{Hooks, HooksAction},
    output::{Output, note},
};

pub fn run(app: &Yardlight, args: Hooks, output: Output) -> Result<()> {
    let edit = match args.action {
        HooksAction::Status => return status(app, args.root.as_deref(), output),
        HooksAction::Install => SettingsEdit::InstallHooks,
        HooksAction::Uninstall => SettingsEdit::UninstallHooks,
        HooksAction::EnableTaskTools => SettingsEdit::EnableTaskTools,
    };
    let mut change = app.edit_agent_settings(args.root.clone(), edit, None)?;
    if !change.diff.is_empty() {
        if !output.json {
            output.print(&format!("{}\n{}\n", change.file, change.diff), false)?;
        }
        if args.yes || (!output.json && confirmed()) {
            change = app.edit_agent_settings(args.root, edit, Some(change.token))?;
        } else if !output.json {
            // A script that meant to install must not carry on as if it had.
            return Err(Error::new(
                ErrorCode::Cancelled,
                "Nothing was written. Add --yes to make this change.",
            ));
        }
    }
    let SettingsChange { file, diff, changed, backup, .. } = &change;
    let reply = json!({ "success": true, "file": file, "diff": diff, "changed": changed, "backup": backup });
    output.show(&reply, |_| match backup {
        _ if diff.is_empty() => format!("Nothing to change in {file}."),
        Some(backup) => format!("Changed. The file as it was is in {backup}"),
        None => "Created.".into(),
    })
}

fn confirmed() -> bool {
    io::stdin().is_terminal() && {
        note("Make this change? [y/N]");
        let answer = io::stdin().lines().next().and_then(|line| line.ok()).unwrap_or_default();
        matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")
    }
}

/// The first root's state is also given at the top, since most people have only that one.
fn status(app: &Yardlight, root: Option<&str>, output: Output) -> Result<()> {
    let (first, mut roots) = (app.agent_setup(root)?, app.agent_setups()?);
    let usual = roots.first().map(|setup| setup.root.clone()).unwrap_or_default();
    roots.retain(|setup| root.is_none() || setup.root == first.root);
    if let Some(problem) = &first.problem {
        return Err(Error::new(ErrorCode::InvalidArgument, problem));
    }
    let mut reply = json!(first);
    reply["roots"] = json!(roots);
    output.show(&reply, |_| {
        roots.iter().map(|setup| describe(setup, setup.root == usual)).collect::<Vec<_>>().join("\n\n")
    })
}

fn describe(setup: &AgentSetup, is_usual: bool) -> String {
    let hooks = match setup.hooks {
        HookState::Absent => "not installed. They are optional; `yardlight hooks install` adds them",
        _ if setup.hooks_disabled => "installed, but disableAllHooks keeps them from running",
        HookState::Installed => "installed",
        HookState::Outdated => "out of date. `yardlight hooks install` updates them",
    };
    let tools = match setup.task_tools_enabled {
        true => "turned on",
        false => {
            "not turned on here, and current models lack them. `yardlight hooks enable-task-tools` does it"
        }
    };
    let hint =
        if is_usual { String::new() } else { format!("\n  For this folder, add `--root {}`.", setup.root) };
    setup
        .problem
        .clone()
        .unwrap_or_else(|| format!("{}\n  Hooks: {hooks}.\n  Task tools: {tools}.{hint}", setup.file))
}
