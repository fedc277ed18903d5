use std::path::PathBuf;

use clap::{
    Parser, Subcommand,
    builder::{PossibleValuesParser, TypedValueParser},
};
use serde::de::DeserializeOwned;
use yardlight_core::{
    api::{ExportFormat, SessionSort},
    model::Agent,
};

/// Read your coding agents' sessions, prompt by prompt
#[derive(Parser)]
#[command(name = "yardlight", version)]
pub struct Args {
    #[command(subcommand)]
    pub command: Command,
    /// Print JSON in place of a table
    #[arg(long, global = true)]
    pub json: bool,
    /// Use invented sessions, and leave your own data alone
    #[arg(long, global = true)]
    pub demo: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// List sessions, latest first
    Sessions(Sessions),
    /// Show a session's prompts and what came of each
    Subtasks {
        /// A session's id, or the path of a task or session folder
        #[arg(value_name = "ID|PATH")]
        target: String,
    },
    /// Write a session, or one subtask, as Markdown or JSON
    Export(Export),
    /// Read everything that changed, then exit
    Sync {
        /// Task folders, or folders of them, to add and remember first
        paths: Vec<String>,
    },
    /// Show which folders are read, and what could not be
    Doctor,
    /// Serve the UI and the HTTP API on 127.0.0.1, and print the URL
    Serve(Serve),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

#[derive(clap::Args)]
pub struct Sessions {
    /// Words that must all be in the prompts, project, model or id
    pub words: Vec<String>,
    /// Only this agent's sessions
    #[arg(long, value_parser = one_of::<Agent>(Agent::ALL.map(Agent::id)))]
    pub agent: Option<Agent>,
    /// Only this project's sessions, by its path or name
    #[arg(long)]
    pub project: Option<String>,
    /// What to order by
    #[arg(long, default_value = "updated", value_parser = one_of::<SessionSort>(["updated", "started", "title", "messages", "subtasks", "cost"]))]
    pub sort: SessionSort,
    /// Turn the order round
    #[arg(long)]
    pub reverse: bool,
    /// Show at most this many
    #[arg(long, value_name = "N")]
    pub limit: Option<u32>,
    /// Skip this many
    #[arg(long, value_name = "N")]
    pub offset: Option<u32>,
}

#[derive(clap::Args)]
pub struct Export {
    /// A session's id, or the path of a task or session folder
    #[arg(value_name = "ID|PATH")]
    pub target: String,
    /// Only this subtask, counted from 0
    #[arg(long, value_name = "N")]
    pub subtask: Option<u32>,
    /// Markdown unless given, or unless --json is
    #[arg(long, value_parser = one_of::<ExportFormat>(["markdown", "json"]))]
    pub format: Option<ExportFormat>,
    /// Write to this file in place of standard output
    #[arg(long, short, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct Serve {
    /// 0 picks a free one. Unless given: 4817, or a free one if that is taken
    #[arg(long, value_name = "N")]
    pub port: Option<u16>,
    /// Task folders, or folders of them, to open and remember
    pub paths: Vec<String>,
}

/// A flag whose values are the JSON names of one of the core's enums.
fn one_of<T>(names: impl IntoIterator<Item = &'static str>) -> impl TypedValueParser<Value = T>
where
    T: DeserializeOwned + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names).try_map(|name| serde_json::from_value(name.into()))
}
