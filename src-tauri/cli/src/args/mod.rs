pub mod machines;
pub mod now;
pub mod plans;
pub mod review;
pub mod tasks;
pub mod usage;

use std::path::PathBuf;

use clap::{
    Parser, Subcommand, ValueEnum,
    builder::{PossibleValuesParser, TypedValueParser},
};
use strum::VariantArray;
use yardlight_core::{
    api::ExportFormat,
    model::{Agent, SessionSort, State, When},
    sources::Sources,
};

/// Follow your coding agents' sessions and tasks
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
    /// Show who needs you, who is working, what has finished and what is ready
    Now(now::Now),
    /// Bring an agent's terminal or editor to the front
    Go {
        /// A session's id or a unique start of it. With none, whoever has waited longest
        id: Option<String>,
    },
    /// Allow, refuse or answer what an agent asks. `hooks install --answers` turns this on
    Answer(now::Answer),
    /// Search prompts, answers, thinking, commands, their output, tasks and notes
    Search(now::Search),
    /// List sessions, latest first
    Sessions(Sessions),
    /// Show a session's prompts and what came of each
    Subtasks {
        /// A session's id or a unique start of it, or the path of a task folder, session folder or transcript
        #[arg(value_name = "ID|PATH")]
        target: String,
    },
    /// Print what a session changed, as a patch
    Diff(review::Diff),
    /// Accept a session's changes, or print the comments on them
    Review(review::Review),
    /// Show what came between a command's failure and its next pass
    Fix {
        /// A session's id or a unique start of it
        id: String,
        /// The message with the failure, as a search gives it. The last failure unless given
        #[arg(long, value_name = "N")]
        message: Option<u32>,
    },
    /// Print a brief with which another agent can take a session over
    Handoff(review::Handoff),
    /// Show tokens and cost, by day, project, model and more
    Usage(usage::Usage),
    /// Write what was done, by project, as Markdown for a stand-up
    Report(usage::Report),
    /// Show where prices come from, or give a newer table or a price of your own
    Prices(usage::Prices),
    /// Show or set the budgets that send a notification
    Budget(usage::Budget),
    /// Install Yardlight in an agent's status line, which tells how much of a subscription is used. With no action, be that status line
    Statusline(usage::Statusline),
    /// Give a session a title of your own
    Rename {
        /// A session's id or a unique start of it
        id: String,
        /// An empty one brings back the session's own
        title: String,
    },
    /// Write a session, or one subtask, as Markdown or JSON
    Export(Export),
    /// List, count, graph and follow the agents' tasks
    Tasks(tasks::Tasks),
    /// Show a Taskmaster project's tasks, and which is next
    Plan(plans::Plan),
    /// List the Taskmaster projects that are known
    Plans,
    /// Append a note to a Taskmaster subtask, drafted by the project's model or as written
    UpdateSubtask(plans::UpdateSubtask),
    /// Set the status of Taskmaster tasks or subtasks
    SetStatus(plans::SetStatus),
    /// Print a prompt that gives a Taskmaster task to an agent
    HandOut(plans::HandOut),
    /// Log a session's result as a note on its Taskmaster task, and mark that done
    Finish(plans::Link),
    /// Remove a wrong link between a session and a Taskmaster task
    Unlink {
        #[command(flatten)]
        link: plans::Link,
        /// Bring the link back
        #[arg(long)]
        undo: bool,
    },
    /// Add a note, list the notes that were appended, and restore those that another program erased
    #[command(subcommand)]
    Notes(plans::Notes),
    /// Choose the hosts to which a project's config may send your model keys
    #[command(subcommand)]
    Hosts(plans::Hosts),
    /// Show the agents of other machines beside this one's, over ssh or any other command
    #[command(subcommand)]
    Machines(machines::Machines),
    /// Answer another machine's Yardlight on standard input and output. That one runs this by itself
    Link,
    /// Offer the history, plans and boards to an agent, over MCP on standard input and output
    Mcp {
        /// Let it read every project's history, and not only that of the repository that it is started in
        #[arg(long)]
        all_projects: bool,
    },
    /// Show or change Yardlight's entries in an agent's settings
    Hooks(Hooks),
    /// Spool one hook event from standard input. Prints nothing, and always succeeds
    Hook,
    /// Take a session, a task list, an added folder or a Taskmaster project out of Yardlight's history
    Forget {
        /// A session's or a list's id, or a folder's path
        #[arg(value_name = "ID|PATH")]
        id: String,
        /// With a path: also every added folder and Taskmaster project below it
        #[arg(long, short)]
        recursive: bool,
    },
    /// Read everything that changed, then exit
    Sync {
        /// Task folders, transcripts, Taskmaster projects, or folders of them, to add and remember first
        paths: Vec<String>,
    },
    /// Show which folders are read, and what could not be
    Doctor,
    /// Serve the UI and the HTTP API on 127.0.0.1, and print the URL
    Serve(Serve),
    /// Print a shell's completion script
    Completions {
        /// The shell that is to load it
        shell: clap_complete::Shell,
    },
}

#[derive(clap::Args)]
pub struct Sessions {
    /// Words that must all be in the title, prompts, project, branch, model or id
    pub words: Vec<String>,
    /// Only this agent's sessions
    #[arg(long, value_parser = an_agent())]
    pub agent: Option<Agent>,
    /// Only this project's sessions, by its path or name
    #[arg(long)]
    pub project: Option<String>,
    /// Only this machine's, by its name. `local` is this one
    #[arg(long, value_name = "NAME")]
    pub machine: Option<String>,
    /// Only those on this branch
    #[arg(long)]
    pub branch: Option<String>,
    /// Only those in this state now
    #[arg(long, value_parser = one_of::<State>())]
    pub state: Option<State>,
    /// Only those that have stopped, and have changes that were not accepted
    #[arg(long)]
    pub unreviewed: bool,
    /// Only those with work from this day on, as in 2026-03-01, or from so long ago, as in 12h, 7d or 2w
    #[arg(long, value_name = "DATE")]
    pub since: Option<When>,
    /// Only those that had begun by the end of this day
    #[arg(long, value_name = "DATE")]
    pub until: Option<When>,
    /// What to order by
    #[arg(long, default_value = "updated", value_parser = one_of::<SessionSort>())]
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
    /// A session's id or a unique start of it, or the path of a task folder, session folder or transcript
    #[arg(value_name = "ID|PATH")]
    pub target: String,
    /// Only this subtask, counted from 0
    #[arg(long, value_name = "N")]
    pub subtask: Option<u32>,
    /// Markdown unless given, or unless --json is
    #[arg(long, value_parser = one_of::<ExportFormat>())]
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
    /// Task folders, transcripts, or folders of them, to open and remember
    pub paths: Vec<String>,
    /// A Taskmaster project to open and remember
    #[arg(long, value_name = "FOLDER")]
    pub project: Vec<String>,
}

#[derive(clap::Args)]
pub struct Hooks {
    /// What to do
    pub action: HooksAction,
    /// Make the change without asking
    #[arg(long, short)]
    pub yes: bool,
    /// With install: also let requests be answered from Yardlight
    #[arg(long)]
    pub answers: bool,
    /// With install: turn that off again
    #[arg(long, conflicts_with = "answers")]
    pub no_answers: bool,
    /// The agent whose hooks these are. Without it, `hooks status` shows which one is meant
    #[arg(long, value_parser = an_agent())]
    pub agent: Option<Agent>,
    /// Another of the agent's folders that Yardlight knows, in place of the usual one
    #[arg(long, value_name = "FOLDER")]
    pub root: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum HooksAction {
    /// Add the hooks. They are optional: boards work without them
    Install,
    /// Remove them
    Uninstall,
    /// Say whether they are there
    Status,
    /// Turn on the agent's task tools, without which current models keep no task list
    EnableTaskTools,
}

impl Args {
    pub fn wants_json(&self) -> bool {
        self.json
            || matches!(&self.command, Command::Usage(args) if args.format == usage::Format::Json)
            || matches!(&self.command, Command::Tasks(args) if args.format == tasks::Format::Json)
    }
}

/// A flag whose values are the names of one of the core's enums.
fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantArray + Into<&'static str> + Copy + Send + Sync,
{
    PossibleValuesParser::new(T::VARIANTS.iter().map(|value| (*value).into()))
        .try_map(|name| T::VARIANTS.iter().copied().find(|value| (*value).into() == name).ok_or("unknown"))
}

fn an_agent() -> impl TypedValueParser<Value = Agent> {
    PossibleValuesParser::new(Sources::ALL.agents().map(|agent| agent.id.id())).map(Agent::from)
}
