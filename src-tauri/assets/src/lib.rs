//! The built UI, for the HTTP server to hand out.

use include_dir::{Dir, include_dir};

static UI: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../ui/dist");

pub struct Asset {
    pub media_type: &'static str,
    pub bytes: &'static [u8],
}

pub fn get(url_path: &str) -> Option<Asset> {
    let path = Some(url_path.trim_start_matches('/')).filter(|path| !path.is_empty()).unwrap_or("index.html");
    let media_type = mime_guess::from_path(path).first_raw().unwrap_or("application/octet-stream");
    Some(Asset { media_type, bytes: UI.get_file(path)?.contents() })
}
