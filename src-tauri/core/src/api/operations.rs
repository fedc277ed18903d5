/// Calls `$adapter!` with the operations that the UI uses, each a method of
/// [`Yardlight`](crate::Yardlight). A line here becomes a typed desktop command, an HTTP call
/// and a TypeScript function.
#[macro_export]
macro_rules! with_operations {
    ($adapter:ident) => {
        $adapter! {
            status() -> $crate::api::Status;
            folders() -> $crate::api::Folders;
            open_paths(paths: Vec<String>) -> $crate::model::Opened;
            remove_folder(path: String) -> Option<String>;
            sync() -> $crate::model::SyncReport;
            set_demo(on: bool) -> ();
            now_in(project: Option<String>, machine: Option<String>) -> $crate::api::Now;
            now() -> $crate::api::Now;
            machines() -> $crate::model::Machines;
            add_machine_as_typed(name: String, command: String) -> $crate::model::Machine;
            remove_machine(name: String, forget_history: bool) -> ();
            retry_machines() -> ();
            dismiss(keys: Vec<String>, dismissed: bool) -> ();
            mark_seen(id: String) -> ();
            go(id: Option<String>) -> $crate::model::Arrival;
            answer(id: String, request: Option<String>, decision: $crate::model::Decision) -> $crate::model::Answered;
            notifications() -> $crate::model::Notifications;
            set_notifications(wanted: $crate::model::Notifications) -> ();
            editor() -> $crate::api::EditorChoice;
            set_editor(name: String) -> ();
            project_overview(project: String) -> $crate::api::ProjectOverview;
            mute_project(project: String, muted: bool) -> String;
            search(query: $crate::model::SearchQuery) -> $crate::model::Hits;
            usage(query: $crate::model::UsageQuery) -> $crate::model::Usage;
            usage_csv(query: $crate::model::UsageQuery) -> $crate::api::Export;
            report(query: $crate::model::ReportQuery) -> String;
            price_settings() -> $crate::model::PriceSettings;
            set_price_table(path: Option<String>) -> $crate::model::PriceSettings;
            set_own_price(model: String, price: Option<$crate::model::OwnPrice>) -> $crate::model::PriceSettings;
            budget() -> $crate::model::Budget;
            set_budget(budget: $crate::model::Budget) -> $crate::model::Budget;
            find_in_session(id: String, text: String) -> Vec<u32>;
            diff(id: String, query: $crate::model::DiffQuery) -> $crate::model::Diff;
            fix(id: String, message: Option<u32>) -> $crate::model::Fix;
            review(id: String) -> $crate::model::Review;
            accept(id: String, accepted: bool, version: Option<String>) -> $crate::model::Review;
            accept_all(ids: Vec<String>, accepted: bool) -> ();
            comment(id: String, comments: Vec<$crate::model::Comment>) -> $crate::model::Review;
            hand_off(id: String) -> $crate::api::HandOff;
            start_command(folder: Option<String>, agent: $crate::model::Agent, shell: Option<$crate::model::Shell>, brief: String) -> String;
            sessions(query: $crate::model::SessionQuery) -> $crate::model::SessionPage;
            session_since(id: String, revision: Option<String>, page: $crate::model::Paging) -> $crate::api::SessionDetail;
            rename_session(id: String, title: String) -> $crate::model::SessionSummary;
            messages(id: String, query: $crate::model::MessageQuery) -> $crate::model::MessagePage;
            export_session(id: String, options: $crate::api::ExportOptions) -> $crate::api::Export;
            task_lists(machine: Option<String>, agent: Option<String>, paging: $crate::model::Paging) -> $crate::api::ListPage;
            agents(machine: Option<String>, paging: $crate::model::Paging) -> $crate::model::AgentPage;
            board(id: String) -> $crate::api::Board;
            task_history(list_id: String) -> Vec<$crate::model::TaskEvent>;
            forget(id: String) -> $crate::model::Forgotten;
            storage() -> $crate::api::Storage;
            set_keeping(keeping: $crate::model::Keeping) -> ();
            agent_setups() -> Vec<$crate::api::AgentSetup>;
            edit_agent_settings(agent: Option<$crate::model::Agent>, root: Option<String>, edit: $crate::api::SettingsEdit, token: Option<String>) -> $crate::api::SettingsChange;
            plans() -> Vec<$crate::model::PlanSummary>;
            plan(project: String, tag: Option<String>) -> $crate::model::Plan;
            plan_board(project: String, tag: Option<String>, parent: Option<String>) -> $crate::api::PlanBoard;
            watch_plan(project: String) -> ();
            remove_plan(project: String) -> ();
            set_shown_status(target: $crate::api::NoteTarget, status: String) -> $crate::model::StatusWrite;
            undo_status(written: $crate::model::StatusWrite) -> ();
            hand_out_shown(target: $crate::api::NoteTarget, claim: bool) -> $crate::api::HandOut;
            linked_tasks(id: String) -> Vec<$crate::model::TaskLink>;
            remove_link(session_id: String, task: Option<$crate::api::NoteTarget>, removed: bool) -> $crate::model::TaskLink;
            finish_task(session_id: String, task: Option<$crate::api::NoteTarget>) -> $crate::api::Finished;
            log_draft(spot: $crate::model::SessionSpot, project: Option<String>, tag: Option<String>) -> $crate::api::LogDraft;
            preview_note(text: String, prompt: Option<String>) -> $crate::api::NotePreview;
            append_note(target: $crate::api::NoteTarget, text: String, prompt: Option<String>, origin: Option<$crate::model::NoteOrigin>, unsent_key: Option<String>) -> $crate::model::Note;
            draft_plan(target: $crate::api::NoteTarget, request: String, research: bool) -> $crate::api::DraftPlan;
            draft_note(target: $crate::api::NoteTarget, request: String, research: bool, ticket: String) -> $crate::model::Drafted;
            cancel_draft(ticket: String) -> ();
            unsent_texts() -> std::collections::BTreeMap<String, String>;
            keep_unsent_text(key: String, text: String) -> ();
            restore_note(id: String, to: Option<$crate::model::TaskChoice>) -> $crate::api::Restored;
            dismiss_note(id: String) -> ();
            approved_hosts() -> Vec<String>;
            approve_host(host: String, approved: bool) -> String;
        }
    };
}
