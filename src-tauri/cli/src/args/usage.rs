use clap::ValueEnum;
use yardlight_core::model::{Agent, Grouping, When};

use super::{an_agent, one_of};

#[derive(clap::Args)]
pub struct Report {
    /// From this day on, as in 2026-03-01, from so long ago, as in 12h, 7d or 2w, or `all`
    #[arg(long, value_name = "DATE")]
    pub since: Option<When>,
    /// Up to the end of this day
    #[arg(long, value_name = "DATE")]
    pub until: Option<When>,
    /// Only this project, by its path or name
    #[arg(long)]
    pub project: Option<String>,
    /// Only this machine's, by its name. `local` is this one
    #[arg(long, value_name = "NAME")]
    pub machine: Option<String>,
}

#[derive(clap::Args)]
pub struct Usage {
    /// What each row is
    #[arg(long, default_value = "day", value_parser = one_of::<Grouping>())]
    pub by: Grouping,
    #[command(flatten)]
    pub range: Report,
    /// Only this agent's
    #[arg(long, value_parser = an_agent())]
    pub agent: Option<Agent>,
    /// Only this model's
    #[arg(long)]
    pub model: Option<String>,
    /// Only this session's, with its subagents'
    #[arg(long, value_name = "ID")]
    pub session: Option<String>,
    /// Add up all rows after this many in one
    #[arg(long, value_name = "N")]
    pub limit: Option<u32>,
    /// How to print it
    #[arg(long, default_value = "table")]
    pub format: Format,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    Table,
    Json,
    Csv,
}

#[derive(clap::Args)]
pub struct Prices {
    /// Use this table, in the format of genai-prices, from now on
    #[arg(long, value_name = "FILE")]
    pub table: Option<String>,
    /// Go back to the table that came with Yardlight
    #[arg(long, conflicts_with = "table")]
    pub bundled: bool,
    /// Give this model a price of your own
    #[arg(long, value_name = "MODEL", requires_all = ["input", "output"])]
    pub set: Option<String>,
    /// In dollars for a million tokens
    #[arg(long, value_name = "USD", requires = "set")]
    pub input: Option<f64>,
    /// In dollars for a million tokens
    #[arg(long, value_name = "USD", requires = "set")]
    pub output: Option<f64>,
    /// As input unless given
    #[arg(long, value_name = "USD", requires = "set")]
    pub cache_read: Option<f64>,
    /// As input unless given
    #[arg(long, value_name = "USD", requires = "set")]
    pub cache_write: Option<f64>,
    /// Take your own price off this model
    #[arg(long, value_name = "MODEL")]
    pub unset: Option<String>,
}

#[derive(clap::Args)]
pub struct Budget {
    /// For each day. 0 takes it off
    #[arg(long, value_name = "USD")]
    pub daily: Option<f64>,
    /// For each month. 0 takes it off
    #[arg(long, value_name = "USD")]
    pub monthly: Option<f64>,
}

#[derive(clap::Args)]
pub struct Statusline {
    /// What to do
    pub action: Option<StatuslineAction>,
    /// Make the change without asking
    #[arg(long, short)]
    pub yes: bool,
    /// Another of the agent's folders that Yardlight knows, in place of the usual one
    #[arg(long, value_name = "FOLDER")]
    pub root: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum StatuslineAction {
    /// Add it. A status line of your own keeps working, unchanged
    Install,
    /// Remove it, and put your own back as it was
    Uninstall,
    /// Say whether it is there
    Status,
}
