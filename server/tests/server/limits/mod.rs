//! Limits of `docs/limits.md` from both sides, on a server whose memory is capped.
//! Those too large for a debug build are in `benches/limits.py`.

mod counts;
mod pages;
mod requests;

use std::time::Duration;

use store::Dialect;
use store::testing::Scratch;

use crate::instance::{Instance, Process};

const MEMORY_CAP_BYTES: u64 = 1 << 30;
const TIME_CAP: Duration = Duration::from_secs(120);

async fn capped() -> (Instance, Process) {
    let mut server = Instance::stopped(Scratch::new(Dialect::Sqlite).await).await;
    let process = Process::start(&mut server.serve()).await;
    #[cfg(target_os = "linux")]
    rlimit::prlimit(
        process.child.id().unwrap() as _,
        rlimit::Resource::DATA,
        Some((MEMORY_CAP_BYTES, MEMORY_CAP_BYTES)),
        None,
    )
    .unwrap();
    server.url = process.url.clone();
    (server, process)
}

fn letters(count: usize) -> String {
    "a".repeat(count)
}

fn nested(open: &str, inner: &str, close: &str, depth: usize) -> String {
    [&open.repeat(depth), inner, &close.repeat(depth)].concat()
}

fn numbered(start: &str, count: usize) -> Vec<String> {
    (0..count).map(|n| format!("{start}{n}")).collect()
}

/// `call` is a method and a path under `/api/v1`. Says what went wrong, unless the server takes
/// the request exactly if it `is_within` the limit.
async fn fault(server: &Instance, call: &str, body: String, is_within: bool) -> Option<String> {
    let (method, path) = call.split_once(' ').unwrap();
    let request =
        server.request(method.parse().unwrap(), path).header("content-type", "application/json");
    let reply = request.body(body).timeout(TIME_CAP).send().await.unwrap();
    let status = reply.status();
    let is_right = if is_within { status.is_success() } else { status.is_client_error() };
    let text = reply.text().await.unwrap();
    (!is_right).then(|| format!("{status} {text:.200}"))
}
