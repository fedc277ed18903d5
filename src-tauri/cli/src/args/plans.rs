use clap::{Args, Subcommand};

#[derive(Args)]
pub struct Plan {
    /// The project's folder, or one inside it. The current one unless given, or with --demo an invented one
    #[arg(long, value_name = "FOLDER")]
    pub project: Option<String>,
    /// The tag to use. Taskmaster's current one unless given
    #[arg(long)]
    pub tag: Option<String>,
}

// The id and the prompt are optional here so that their absence gets its own error code.
#[derive(Args)]
pub struct UpdateSubtask {
    /// The subtask, as in 5.2
    #[arg(long, allow_hyphen_values = true)]
    pub id: Option<String>,
    /// What to add, or - to read it from standard input
    #[arg(long, allow_hyphen_values = true)]
    pub prompt: Option<String>,
    #[command(flatten)]
    pub plan: Plan,
    /// Another tasks file, inside the project
    #[arg(long)]
    pub file: Option<String>,
    /// Have the research model look into it
    #[arg(long)]
    pub research: bool,
    /// Append the prompt as it is, and call no model
    #[arg(long)]
    pub verbatim: bool,
}

#[derive(Args)]
pub struct SetStatus {
    /// A task or a subtask, or several, as in 5 or 5.1,5.2
    #[arg(long, short)]
    pub id: Option<String>,
    /// pending, in-progress, review, done, blocked, deferred or cancelled
    #[arg(long, short)]
    pub status: String,
    #[command(flatten)]
    pub plan: Plan,
}

#[derive(Args)]
pub struct HandOut {
    /// The next free task unless given
    #[arg(long)]
    pub id: Option<String>,
    /// Set it in progress, so that nobody else is given it
    #[arg(long)]
    pub claim: bool,
    #[command(flatten)]
    pub plan: Plan,
}

#[derive(Args)]
pub struct Link {
    /// A session's id or a unique start of it
    pub session: String,
    /// The task. The session's latest unless given
    #[arg(long)]
    pub id: Option<String>,
}

#[derive(Subcommand)]
pub enum Notes {
    /// Append a note as it is written, to a task or a subtask
    Add {
        /// As in 5 or 5.2
        #[arg(long)]
        id: Option<String>,
        /// The note, or - to read it from standard input
        #[arg(long, allow_hyphen_values = true)]
        text: Option<String>,
        #[command(flatten)]
        plan: Plan,
    },
    /// List the notes that Yardlight wrote, newest first
    List {
        /// Only those that another program has erased
        #[arg(long)]
        lost: bool,
        /// Only this project's
        #[arg(long, value_name = "FOLDER")]
        project: Option<String>,
    },
    /// Put a lost note back
    Restore {
        /// The note's, from `notes list`
        id: String,
        /// The task to put it on, if its own is gone or not certain
        #[arg(long, value_name = "ID")]
        to: Option<String>,
        /// That task's tag, if it is not the note's own
        #[arg(long, requires = "to")]
        tag: Option<String>,
    },
    /// Accept a note's loss, and stop warning of it
    Dismiss {
        /// The note's, from `notes list`
        id: String,
    },
    /// Delete Yardlight's copies of a note that is no longer in its plan, for good
    Forget {
        /// The note's, from `notes list`
        id: String,
    },
}

#[derive(Subcommand)]
pub enum Hosts {
    /// List the approved hosts
    List,
    /// Let a project's config send your key to this host
    Approve {
        /// As in https://models.example.com
        host: String,
    },
    /// Stop trusting a host
    Revoke {
        /// As `hosts list` shows it
        host: String,
    },
}
