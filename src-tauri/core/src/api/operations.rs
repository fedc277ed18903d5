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
        }
    };
}
