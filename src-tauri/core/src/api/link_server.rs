//! The far end of a link: an HTTP/2 server on this process's standard streams.

use std::{convert::Infallible, io, sync::Arc, time::Duration};

use http_body_util::{BodyExt, Full, Limited};
use hyper::{
    Request, Response,
    body::{Bytes, Incoming},
    server::conn::http2,
    service::service_fn,
};
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use serde::{Serialize, de::DeserializeOwned};

use super::Yardlight;
use crate::{Error, ErrorCode, Result, machines::protocol::*};

/// `sshd` may never notice that a laptop has gone to sleep, so this side asks too.
const PING: Duration = Duration::from_secs(60);

/// Returns when the other side has gone.
pub(super) async fn serve(app: Arc<Yardlight>) {
    let streams = TokioIo::new(tokio::io::join(tokio::io::stdin(), tokio::io::stdout()));
    let answer = service_fn(move |request| {
        let app = app.clone();
        async move {
            let body = answer(app, request).await.or_else(|error| encode(&Err::<(), _>(error)));
            Ok::<_, Infallible>(Response::new(Full::new(Bytes::from(body.unwrap_or_default()))))
        }
    });
    let mut http = http2::Builder::new(TokioExecutor::new());
    http.timer(TokioTimer::new()).keep_alive_interval(PING).keep_alive_timeout(PING);
    // However it ends, nobody is left to tell.
    let _ = http.serve_connection(streams, answer).await;
}

fn unknown(cause: impl std::fmt::Display) -> Error {
    let message =
        format!("Yardlight {} does not know this request: {cause}. Update it.", env!("CARGO_PKG_VERSION"));
    Error::new(ErrorCode::InvalidArgument, message)
}

fn parsed<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    decode(body).map_err(unknown)
}

fn packed(answer: impl Serialize) -> Result<Vec<u8>> {
    encode(&Ok::<_, Error>(answer)).map_err(|cause: io::Error| {
        Error::new(ErrorCode::Internal, format!("Cannot send its answer: {cause}."))
    })
}

async fn answer(app: Arc<Yardlight>, request: Request<Incoming>) -> Result<Vec<u8>> {
    let (head, body) = request.into_parts();
    let body = Limited::new(body, MAX_BODY_BYTES).collect().await.map_err(unknown)?.to_bytes();
    match head.uri.path() {
        "/hello" => packed(Hello { protocol: PROTOCOL, version: env!("CARGO_PKG_VERSION").into() }),
        "/news" => packed(news(app, parsed(&body)?).await?),
        "/parcels" => app.in_background(move |app| packed(app.parcels(parsed(&body)?)?)).await,
        "/call" => app.in_background(move |app| packed(app.take_call(parsed(&body)?)?)).await,
        other => Err(unknown(other)),
    }
}

async fn news(app: Arc<Yardlight>, NewsRequest { since, wait_millis }: NewsRequest) -> Result<News> {
    let deadline = tokio::time::Instant::now() + Duration::from_millis(wait_millis).min(PING);
    let (since, mut changes) = (Arc::new(since), app.changes());
    loop {
        changes.skip_waiting();
        let asked = since.clone();
        let news = app.clone().in_background(move |app| app.news(&asked)).await?;
        let is_new = match *since {
            Since::Copies(_) => news.states.is_some(),
            Since::Answer(_, states_hash) => !news.entries.is_empty() || news.states_hash != states_hash,
        };
        if is_new || tokio::time::Instant::now() >= deadline {
            return Ok(news);
        }
        let _ = tokio::time::timeout_at(deadline, changes.next()).await;
    }
}
