//! Keeps other users of the machine, and pages in the person's browser, away from their sessions.

use std::sync::Arc;

use axum::{
    extract::{Request, State},
    http::{HeaderName, HeaderValue, header},
    middleware::Next,
    response::Response,
};
use subtle::ConstantTimeEq;
use yardlight_core::{Env, Error, ErrorCode, Result};

use super::reply::Refusal;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; img-src 'self' data:; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

const RESPONSE_HEADERS: [(HeaderName, &str); 4] = [
    (header::CONTENT_SECURITY_POLICY, POLICY),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    // The first address carries the token.
    (header::REFERRER_POLICY, "same-origin"),
    (header::CACHE_CONTROL, "no-store"),
];

pub struct Token {
    secret: String,
    made_here: bool,
}

impl Token {
    pub fn from_env(env: &Env) -> Result<Self> {
        if let Some(secret) = env.text("YARDLIGHT_TOKEN") {
            return Ok(Self { secret: secret.into(), made_here: false });
        }
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes).map_err(|cause| {
            Error::new(ErrorCode::Internal, format!("Cannot make a token: {cause}. Set YARDLIGHT_TOKEN."))
        })?;
        Ok(Self { secret: format!("{:032x}", u128::from_le_bytes(bytes)), made_here: true })
    }

    /// `header` is the request's `Authorization`.
    pub fn check(&self, header: Option<&str>) -> Result<()> {
        let is_right = header.and_then(|value| value.split_once(' ')).is_some_and(|(scheme, given)| {
            scheme.eq_ignore_ascii_case("bearer")
                && given.trim().as_bytes().ct_eq(self.secret.as_bytes()).into()
        });
        let message = "Send `Authorization: Bearer TOKEN`, with YARDLIGHT_TOKEN or the token in the URL that `yardlight serve` printed.";
        if is_right { Ok(()) } else { Err(Error::new(ErrorCode::Unauthorized, message)) }
    }

    /// A token that the person chose may outlive this run, so it is kept out of logs and history.
    pub fn url_query(&self) -> String {
        if self.made_here { format!("?token={}", self.secret) } else { String::new() }
    }
}

fn header_text(request: &Request, name: HeaderName) -> Option<&str> {
    request.headers().get(name).map(|value| value.to_str().unwrap_or_default())
}

pub async fn require_token(
    State(token): State<Arc<Token>>,
    request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    token.check(header_text(&request, header::AUTHORIZATION))?;
    Ok(next.run(request).await)
}

/// A foreign `Host` is a name that was pointed at 127.0.0.1, and a foreign `Origin` another page.
/// Any port will do, since SSH may forward ours to a different one.
pub async fn require_local(request: Request, next: Next) -> Result<Response, Refusal> {
    // HTTP/2 has the host in the address.
    let authority = request.uri().authority().map(|authority| authority.as_str());
    let host = header_text(&request, header::HOST).or(authority).unwrap_or_default().to_lowercase();
    let name = host
        .rsplit_once(':')
        .filter(|(_, port)| port.parse::<u16>().is_ok())
        .map_or(host.as_str(), |(name, _)| name);
    let is_own_page = header_text(&request, header::ORIGIN)
        .is_none_or(|origin| origin.strip_prefix("http://") == Some(&host));
    if !matches!(name, "127.0.0.1" | "localhost" | "[::1]") || !is_own_page {
        let message =
            "Only this machine's own pages are answered. From another machine, forward the port over SSH.";
        return Err(Error::new(ErrorCode::Forbidden, message).into());
    }
    let mut response = next.run(request).await;
    response
        .headers_mut()
        .extend(RESPONSE_HEADERS.map(|(name, value)| (name, HeaderValue::from_static(value))));
    Ok(response)
}
