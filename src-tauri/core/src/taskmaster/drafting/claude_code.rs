//! The `claude` command as a model: one prompt, no tools, no hooks, and nothing of the project's settings.

use std::{path::Path, process::Stdio};

use serde_json::Value;
use tokio::{io::AsyncWriteExt, process::Command};

use super::{
    Prompt,
    answer::{Answer, Failure},
    roles::Model,
};
use crate::{Env, sources::json::Members, text::last_segment};

const FOLDER_PREFIX: &str = "yardlight-drafting-";

/// Claude Code lists even such a run among its sessions, where it is known by its working folder.
pub fn is_drafting_folder(path: &str) -> bool {
    last_segment(path).starts_with(FOLDER_PREFIX)
}

pub async fn ask(program: &Path, model: &Model, prompt: &Prompt, env: &Env) -> Result<Answer, Failure> {
    let failed = |cause: std::io::Error| Failure::from(format!("cannot run {}: {cause}", program.display()));
    // In the project, it would load that project's hooks and servers.
    let elsewhere = tempfile::TempDir::with_prefix(FOLDER_PREFIX).map_err(failed)?;
    let mut command = Command::new(program);
    command.args([
        "-p",
        "--output-format",
        "json",
        "--tools",
        "",
        "--strict-mcp-config",
        "--no-session-persistence",
        "--settings",
        r#"{"disableAllHooks":true}"#,
    ]);
    // Joined to its flag, so that a config's model name cannot be a flag of its own.
    command.arg(format!("--model={}", model.id)).arg("--system-prompt").arg(&prompt.system);
    command.current_dir(&elsewhere).env_clear().envs(env.vars()).kill_on_drop(true);
    // With this key, it would bill the API in place of the person's subscription.
    command.env_remove("ANTHROPIC_API_KEY");
    #[cfg(windows)]
    command.creation_flags(0x0800_0000); // CREATE_NO_WINDOW
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .map_err(failed)?;
    let mut input = child.stdin.take();
    let send = async move {
        if let Some(input) = &mut input {
            // If it stops reading, its own output says why.
            let _ = input.write_all(prompt.user.as_bytes()).await;
        }
    };
    let output = tokio::join!(send, child.wait_with_output()).1.map_err(failed)?;

    // With `verbose` in the person's settings, it prints every message and the result last.
    let printed: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    let reply = printed.as_array().and_then(|all| all.last()).unwrap_or(&printed);
    let Some(text) =
        reply["result"].as_str().filter(|_| output.status.success() && reply["is_error"] != true)
    else {
        let said = reply.string("result").or(reply.get("errors").map(Value::to_string));
        return Err(format!(
            "`claude` failed: {}",
            said.unwrap_or_else(|| String::from_utf8_lossy(&output.stderr).into())
        )
        .into());
    };
    let usage = &reply["usage"];
    let input = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"]
        .map(|key| usage.tokens(key));
    Ok(Answer {
        text: text.into(),
        input_tokens: input.into_iter().fold(0, u64::saturating_add),
        output_tokens: usage.tokens("output_tokens"),
        cost: reply.number("total_cost_usd"),
        is_cut: reply["stop_reason"] == "max_tokens",
    })
}
