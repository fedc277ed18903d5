//! The desktop shell: a window, with the core's operations as typed commands. It holds no logic.

mod commands;
mod native;

use std::{error::Error, path::PathBuf, sync::Arc};

use serde::Serialize;
use specta::Type;
use tauri::{RunEvent, Wry, plugin::TauriPlugin};
use tauri_specta::Event;
use yardlight_core::{
    Env, Yardlight,
    api::{Change, Options},
};

pub use commands::interface;

#[derive(Clone, Serialize, Type, Event)]
struct Changed(Change);

pub fn run(paths: Vec<PathBuf>, demo: bool) -> Result<(), Box<dyn Error>> {
    // GTK would panic.
    if cfg!(target_os = "linux")
        && ["DISPLAY", "WAYLAND_DISPLAY"].iter().all(|name| std::env::var_os(name).is_none())
    {
        return Err(
            "There is no display to open a window on. `yardlight serve` shows the same UI in a browser."
                .into(),
        );
    }
    let core = Arc::new(Yardlight::new(Env::from_process(), Options { demo, watch: true })?);
    let mut changes = core.changes();
    let interface = interface();
    let app = tauri::Builder::default()
        .plugin(tauri_plugin_dialog::init())
        .plugin(stay_on_own_pages())
        .manage(core.clone())
        .manage(native::LaunchPaths::new(paths))
        .invoke_handler(interface.invoke_handler())
        .setup(move |app| {
            interface.mount_events(app);
            let handle = app.handle().clone();
            tauri::async_runtime::spawn(async move {
                while let Some(change) = changes.next().await {
                    if let Err(error) = Changed(change).emit(&handle) {
                        tracing::warn!("Cannot tell the window of a change: {error}");
                    }
                }
            });
            Ok(())
        })
        .build(tauri::generate_context!())?;
    app.run(move |_, event| {
        if let RunEvent::Exit = event {
            core.close();
        }
    });
    Ok(())
}

/// Whatever is clicked or dropped, the window never shows a page that an agent named.
fn stay_on_own_pages() -> TauriPlugin<Wry> {
    tauri::plugin::Builder::new("own-pages")
        .on_navigation(|_, url| {
            url.scheme() == "tauri"
                || url.host_str() == Some("tauri.localhost")
                || (tauri::is_dev() && url.host_str() == Some("localhost"))
        })
        .build()
}
