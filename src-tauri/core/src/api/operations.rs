/// Calls `$adapter!` with the operations that the UI uses, each a method of
/// [`Yardlight`](crate::Yardlight). A line here becomes a typed desktop command, an HTTP call
/// and a TypeScript function.
#[macro_export]
macro_rules! with_operations {
    ($adapter:ident) => {
        $adapter! {
            status() -> $crate::api::Status;
            folders() -> $crate::api::Folders;
            open_paths(paths: Vec<String>) -> $crate::api::Opened;
            remove_folder(path: String) -> ();
            sync() -> $crate::api::SyncReport;
            set_demo(on: bool) -> ();
            sessions(query: $crate::api::SessionQuery) -> $crate::api::SessionPage;
            session(id: String) -> $crate::api::SessionDetail;
            messages(id: String, query: $crate::api::MessageQuery) -> $crate::api::MessagePage;
            export_session(id: String, options: $crate::api::ExportOptions) -> $crate::api::Export;
            task_lists(agent: Option<String>, paging: $crate::api::Paging) -> $crate::api::ListPage;
            agents(paging: $crate::api::Paging) -> $crate::api::AgentPage;
            board(id: String) -> $crate::api::Board;
            task_history(list_id: String) -> Vec<$crate::model::TaskEvent>;
            forget(id: String) -> $crate::api::Forgotten;
            claude_setups() -> Vec<$crate::api::ClaudeSetup>;
            edit_claude_settings(root: Option<String>, edit: $crate::api::SettingsEdit, token: Option<String>) -> $crate::api::SettingsChange;
        }
    };
}
