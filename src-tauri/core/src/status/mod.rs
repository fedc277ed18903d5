//! Who needs the person, and how to tell them. All of it is pure: the time is passed in.

mod collisions;
mod judge;
mod notifier;
mod tray_model;
mod way_back;

pub use collisions::{Collision, collisions};
pub use judge::{DAY_MILLIS, Evidence, Process, Verdict, judge};
pub use notifier::{Notice, Notifier};
pub use tray_model::{GlanceSection, Lamp, TrayItem, TrayModel};
pub use way_back::{editor_names, is_editor_url, way_back};
