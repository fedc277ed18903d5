//! Measures each line of standard input before the MCP library parses it.

use rmcp::model::RequestId;
use serde::Deserialize;
use serde_json::json;
use tokio::io::{self, AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader};
use yardlight_core::check_request;

use crate::MAX_REQUEST_BYTES;

/// A request that is past the limits is replaced by a call of this method, whose `params` has the `message` to fail with.
pub const REFUSED: &str = "yardlight/refused";

#[derive(Deserialize)]
struct Request {
    id: RequestId,
}

pub fn measured_stdin() -> impl AsyncRead {
    let (reader, mut writer) = io::duplex(64 * 1024);
    tokio::spawn(async move {
        let (mut stdin, mut is_line_start) = (BufReader::new(io::stdin()), true);
        loop {
            let mut line = Vec::new();
            if (&mut stdin).take(MAX_REQUEST_BYTES as u64 + 2).read_until(b'\n', &mut line).await? == 0 {
                return io::Result::Ok(());
            }
            // A longer line is passed on in pieces, for the library to refuse.
            let has_end = line.ends_with(b"\n");
            let is_whole = std::mem::replace(&mut is_line_start, has_end) && has_end;
            if is_whole && let Err(error) = check_request(&line) {
                let Ok(Request { id }) = serde_json::from_slice(&line) else { continue };
                let stand_in = json!({ "jsonrpc": "2.0", "id": id, "method": REFUSED, "params": error });
                line = format!("{stand_in}\n").into_bytes();
            }
            writer.write_all(&line).await?;
        }
    });
    reader
}
