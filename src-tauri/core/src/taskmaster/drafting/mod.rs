//! Has a model draft a note, with the providers and roles of the project's Taskmaster config.

mod answer;
mod call;
mod claude_code;
mod files;
mod perplexity;
mod prompt;
mod providers;
mod roles;

use tokio_util::sync::CancellationToken;

pub use claude_code::is_drafting_folder;
pub use prompt::{Prompt, prompt};
pub use roles::{Roles, origin_of};

use self::{answer::Failure, roles::Model};
use crate::{Env, Error, ErrorCode, Result, model::Drafted, text::one_line};

const RETRIES: u32 = 2;
/// Enough for a note, with no reasoning before it.
const FEWEST_TOKENS: u32 = 1000;

/// Asks each usable model in turn until one answers.
pub fn draft(roles: &Roles, prompt: &Prompt, env: &Env, cancel: &CancellationToken) -> Result<Drafted> {
    let failed = |message| Error::new(ErrorCode::UpdateSubtaskCoreError, message);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|cause| failed(format!("Cannot call a model: {cause}.")))?;
    let attempts = async {
        let mut warnings = Vec::new();
        for role in &roles.in_order {
            let cause = match &role.model {
                Ok(model) if model.is_approved => match ask(model, prompt, env).await {
                    Ok(drafted) => {
                        warnings.extend(drafted.warnings);
                        return Ok(Drafted {
                            text: roles.without_keys(drafted.text.trim()),
                            warnings,
                            ..drafted
                        });
                    }
                    Err(failure) => {
                        let said = one_line(&roles.without_keys(&failure.message), 300);
                        match failure.status {
                            Some(404) => format!(
                                "{}. {}",
                                said.trim_end_matches('.'),
                                roles.advice_on_name(role, model)
                            ),
                            _ => said,
                        }
                    }
                },
                Ok(model) => format!("{} is not approved", model.host),
                Err(cause) => cause.clone(),
            };
            warnings.push(format!("{}: {}.", role.label, cause.trim_end_matches('.')));
        }
        Err(failed(format!("Every model failed, and nothing was written. {}", warnings.join(" "))))
    };
    let outcome = runtime.block_on(async {
        tokio::select! {
            outcome = attempts => outcome,
            () = cancel.cancelled() => Err(Error::new(ErrorCode::Cancelled, "The draft was cancelled.")),
        }
    });
    // A name lookup that is still under way is not waited for.
    runtime.shutdown_background();
    outcome
}

async fn ask(model: &Model, prompt: &Prompt, env: &Env) -> Result<Drafted, Failure> {
    let (mut model, mut retries) = (model.clone(), 0);
    loop {
        let attempt = tokio::time::timeout(env.timeouts.model, call::call(&model, prompt, env)).await;
        let waited = env.timeouts.model.as_secs_f32();
        let failure = match attempt.unwrap_or_else(|_| {
            Err(format!("no answer within {waited} s; YARDLIGHT_MODEL_TIMEOUT allows longer").into())
        }) {
            Ok(answer) => return Ok(answer),
            Err(failure) => failure,
        };
        match failure.status {
            // Newer models refuse a temperature, which Taskmaster's config always has.
            Some(400) if failure.message.contains("temperature") && model.temperature.take().is_some() => {}
            // Some plans count the room that is asked for against a small allowance for each minute.
            _ if failure.is_about_size() && model.max_tokens > FEWEST_TOKENS => {
                model.max_tokens = (model.max_tokens / 2).max(FEWEST_TOKENS);
            }
            Some(429 | 500..) if retries < RETRIES => {
                let pause = env.timeouts.retry * 2_u32.pow(retries);
                tokio::time::sleep(failure.retry_after.unwrap_or(pause).min(env.timeouts.retry * 10)).await;
                retries += 1;
            }
            _ => return Err(failure),
        }
    }
}
