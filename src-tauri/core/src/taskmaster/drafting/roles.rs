//! Reads a project's model roles, and decides which may be used.
//!
//! A cloned repository controls its config and its `.env`. So it may choose a model, but it may
//! not choose a program to run, or an unknown host to be sent the person's key.

use std::{collections::HashMap, net::IpAddr, path::PathBuf};

use reqwest::Url;
use serde_json::Value;

use super::providers::{Key, PROVIDERS, Wire, find_claude_code};
use crate::{
    Env, Error, ErrorCode, Result,
    model::ModelChoice,
    sources::json::{self, Members},
    taskmaster::read::Project,
    text::one_line,
};

/// For a role that the config leaves out: provider, model and temperature. The providers are Taskmaster's.
const DEFAULTS: [(&str, &str, &str, f64); 3] = [
    ("main", "anthropic", "claude-sonnet-5-6", 0.2),
    ("fallback", "anthropic", "claude-sonnet-5-5", 0.2),
    ("research", "perplexity", "sonar", 0.1),
];
/// Room for a note and the reasoning before it. Configs ask for more than many models allow.
const MAX_TOKENS: u32 = 8192;
/// Groq's free plan refuses a request whose prompt and room for an answer come to more than 6,000 tokens.
const MAX_TOKENS_AT_GROQ: u32 = 3000;

pub struct Roles {
    pub in_order: Vec<Role>,
    pub language: String,
    config_file: PathBuf,
}

pub struct Role {
    name: &'static str,
    /// Such as "main (anthropic)".
    pub label: String,
    /// Or why it cannot be used.
    pub model: Result<Model, String>,
}

/// Has no `Debug`, so that its key cannot reach a log.
#[derive(Clone)]
pub struct Model {
    pub provider: String,
    pub id: String,
    pub route: Route,
    /// Where the prompt goes, in words for the person.
    pub host: String,
    pub is_approved: bool,
    pub key: Option<String>,
    pub max_tokens: u32,
    pub temperature: Option<f64>,
}

#[derive(Clone)]
pub enum Route {
    Http(Wire, Url),
    Program(PathBuf),
}

/// The scheme, host and port, by which a host is approved. With no scheme, it is https.
pub fn origin_of(host: &str) -> Option<String> {
    let url = Url::parse(&if host.contains("://") { host.into() } else { format!("https://{host}") }).ok()?;
    matches!(url.scheme(), "http" | "https").then(|| url.origin().ascii_serialization())
}

pub fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    host == "localhost"
        || host.trim_matches(['[', ']']).parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

struct Settings<'a> {
    project: &'a Project,
    config: Value,
    dotenv: HashMap<String, String>,
    env: &'a Env,
    approved: &'a [String],
}

impl Roles {
    pub fn of(project: &Project, research: bool, env: &Env, approved: &[String]) -> Self {
        let mut problems = Vec::new();
        let (file, config) = project.config(&mut problems);
        // Its `$NAME` stays as written: expanded, it could put any secret of ours in a URL.
        let dotenv = json::read_text(&project.0.join(".env"), &mut Vec::new()).unwrap_or_default();
        let lines = dotenv
            .lines()
            .filter(|line| !line.contains('$'))
            .flat_map(|line| dotenvy::from_read_iter(line.as_bytes()));
        let settings = Settings {
            project,
            config,
            dotenv: lines.flatten().filter(|(_, value)| !value.is_empty()).collect(),
            env,
            approved,
        };
        let role = |(name, provider, id, temperature): (&'static str, &str, &str, f64)| {
            let role = &settings.config["models"][name];
            let provider = role.text("provider").unwrap_or(provider).to_lowercase();
            let model = match problems.first() {
                // Falling back to the defaults would call a vendor that the person may not have chosen.
                Some(problem) => Err(format!("{}: {}", file.display(), problem.message)),
                None => settings.model(
                    role,
                    &provider,
                    role.text("modelId").unwrap_or(id),
                    role.number("temperature").unwrap_or(temperature),
                ),
            };
            Role { name, label: format!("{name} ({})", one_line(&provider, 40)), model }
        };
        let mut in_order = Vec::from(DEFAULTS.map(role));
        if research {
            in_order.reverse();
        }
        Self {
            in_order,
            config_file: file,
            language: one_line(settings.config["global"].text("responseLanguage").unwrap_or("English"), 40),
        }
    }

    /// The models that could be asked, in order.
    pub fn choices(&self) -> Vec<ModelChoice> {
        let choice = |role: &Role| {
            let Model { provider, id, host, is_approved, .. } = role.model.clone().ok()?;
            Some(ModelChoice { role: role.name.into(), provider, model_id: id, host, approved: is_approved })
        };
        self.in_order.iter().filter_map(choice).collect()
    }

    /// Why each of the others could not.
    pub fn obstacles(&self) -> Vec<String> {
        let causes = self.in_order.iter().filter_map(|role| Some((&role.label, role.model.as_ref().err()?)));
        causes.map(|(label, cause)| format!("{label}: {}.", cause.trim_end_matches('.'))).collect()
    }

    /// Fails unless there is a model to ask first, and it may be asked.
    pub fn check(&self) -> Result<()> {
        let message = match self.choices().first() {
            Some(first) if first.approved => return Ok(()),
            Some(ModelChoice { host, provider, .. }) => format!(
                "This project's config would send the note, and your {provider} key, to {host}. Nothing was sent. \
                 If you trust that host, run `yardlight hosts approve {host}`."
            ),
            None => format!("No model can be used. {}", self.obstacles().join(" ")),
        };
        Err(Error::new(ErrorCode::DirectFunctionSetupError, message))
    }

    /// For a model that its provider does not know.
    pub fn advice_on_name(&self, role: &Role, model: &Model) -> String {
        let (id, field, file) = (one_line(&model.id, 80), role.name, self.config_file.display());
        format!("The model {id:?} may be retired or misspelt. Set models.{field}.modelId in {file}")
    }

    /// Servers repeat a bad key in their errors.
    pub fn without_keys(&self, text: &str) -> String {
        let keys = self.in_order.iter().filter_map(|role| role.model.as_ref().ok()?.key.as_ref());
        // A local server's key may be a plain word, which a note can have for other reasons.
        keys.filter(|key| key.len() >= 8).fold(text.into(), |text: String, key| text.replace(key, "[key]"))
    }
}

impl Settings<'_> {
    fn model(&self, role: &Value, name: &str, id: &str, temperature: f64) -> Result<Model, String> {
        let most = if name == "groq" { MAX_TOKENS_AT_GROQ } else { MAX_TOKENS };
        let max_tokens = role
            .number("maxTokens")
            .filter(|tokens| *tokens >= 1.0)
            .map_or(most, |tokens| (tokens as u32).min(most));
        let model = |route, host, is_approved, key| Model {
            provider: name.into(),
            id: id.into(),
            route,
            host,
            is_approved,
            key,
            max_tokens,
            temperature: Some(temperature),
        };
        if name == "claude-code" {
            let program =
                find_claude_code(self.env, &self.project.0).ok_or("the `claude` command is not installed")?;
            return Ok(model(Route::Program(program), "Claude Code on this machine".into(), true, None));
        }
        let provider = PROVIDERS.iter().find(|provider| provider.name == name);
        let provider =
            provider.ok_or_else(|| format!("Yardlight cannot call the provider {:?}", one_line(name, 40)))?;

        let (Key::Needed(variable) | Key::Optional(variable)) = provider.key;
        // Taskmaster's .env.example is full of these.
        let is_real = |key: &&str| {
            !(key.to_uppercase().starts_with("YOUR_") || key.to_uppercase().contains("KEY_HERE"))
        };
        let key = self
            .dotenv
            .get(variable)
            .map(String::as_str)
            .filter(is_real)
            .or(self.env.text(variable).filter(is_real));
        if matches!(provider.key, Key::Needed(_)) && key.is_none() {
            return Err(format!("{variable} is not set, in the project's .env or in the environment"));
        }

        let variable = format!("{}_BASE_URL", name.to_uppercase().replace('-', "_"));
        let (global, own) = (&self.config["global"], self.env.text(&variable));
        let for_ollama =
            global.text("ollamaBaseURL").or(global.text("ollamaBaseUrl")).filter(|_| name == "ollama");
        let given = role
            .text("baseURL")
            .or(role.text("baseUrl"))
            .or(self.dotenv.get(&variable).map(String::as_str))
            .or(own)
            .or(for_ollama);
        let base = given
            .or(Some(provider.base_url).filter(|url| !url.is_empty()))
            .ok_or("its role has no baseURL")?;
        let url = Url::parse(base)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .ok_or("its base URL is not a web address")?;
        let host = url.origin().ascii_serialization();
        let mut trusted = [Some(provider.base_url), own].into_iter().flatten().filter_map(origin_of);
        // Any program may listen on a local port, so a vendor's key goes to none unasked.
        let has_vendor = matches!(provider.key, Key::Needed(_));
        let is_approved = (is_loopback(&url) && !has_vendor)
            || trusted.any(|origin| origin == host)
            || self.approved.contains(&host);
        Ok(model(Route::Http(provider.wire, url), host, is_approved, key.map(String::from)))
    }
}
