//! Days begin and end in the zone that a request's `Time-Zone` header names.

use axum::{extract::Request, middleware::Next, response::Response};
use yardlight_core::{Error, ErrorCode, model::Zone};

use super::reply::{Refusal, ZONE};

pub async fn follow_header(request: Request, next: Next) -> Result<Response, Refusal> {
    let name = request.headers().get("time-zone").map(|name| String::from_utf8_lossy(name.as_bytes()));
    let zone = match name.as_deref().map(|name| Zone::named(name).ok_or(name)) {
        // A browser may know a zone that is newer than this program, and its UI must still work.
        Some(Err(name)) if !request.uri().path().starts_with("/ui/") => {
            let message = format!("{name:?} is not a time zone. Give one such as Europe/Berlin.");
            return Err(Error::new(ErrorCode::InvalidArgument, message).into());
        }
        zone => zone.and_then(Result::ok).unwrap_or_default(),
    };
    Ok(ZONE.scope(zone, next.run(request)).await)
}
