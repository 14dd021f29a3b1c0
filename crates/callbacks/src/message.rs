//! The protocol's messages, and reading them from a stream that has no framing.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::{Instant, timeout, timeout_at};

pub const LIMIT_BYTES: usize = 64 * 1024;
/// A whole message must arrive within this time.
const IDLE_LIMIT: Duration = Duration::from_secs(15);
const READ_BYTES: usize = 512;

#[derive(Serialize, Deserialize)]
pub struct Request {
    pub action: String,
    pub ip: String,
    /// A number, or a string of digits.
    pub port: Value,
    pub url: String,
}

#[derive(Serialize, Deserialize)]
pub struct Reply {
    pub returnvalue: String,
}

#[derive(Serialize, Deserialize)]
pub struct Notification {
    pub action: String,
    pub url: String,
}

impl Request {
    pub fn port(&self) -> Option<u16> {
        let digits = self.port.as_str().map_or_else(|| self.port.to_string(), Into::into);
        digits.parse().ok().filter(|port| *port != 0 && !digits.starts_with('+'))
    }
}

impl Reply {
    pub fn new(success: bool) -> Self {
        Self { returnvalue: if success { "success" } else { "fail" }.into() }
    }

    pub fn is_success(&self) -> bool {
        self.returnvalue.eq_ignore_ascii_case("success")
    }
}

pub enum Received<T> {
    Message(T),
    /// Not JSON, not of this kind, too long or never finished.
    Malformed,
}

pub struct Connection {
    stream: TcpStream,
    unread: Vec<u8>,
    /// Nothing that follows can be made sense of.
    ended: bool,
}

impl Connection {
    pub fn new(stream: TcpStream) -> Self {
        _ = stream.set_nodelay(true);
        Self { stream, unread: Vec::new(), ended: false }
    }

    /// In one write, ending with a newline.
    pub async fn send(&mut self, message: &impl Serialize) -> std::io::Result<()> {
        let mut line = serde_json::to_vec(message)?;
        line.push(b'\n');
        timeout(IDLE_LIMIT, self.stream.write_all(&line)).await?
    }

    /// Returns each value as soon as it is complete, and `None` once the other side is done or idle.
    pub async fn receive<T: for<'a> Deserialize<'a>>(&mut self) -> Option<Received<T>> {
        let deadline = Instant::now() + IDLE_LIMIT;
        let mut seen = 0;
        while !self.ended {
            let start = self.unread.iter().position(|byte| !is_separator(*byte));
            self.unread.drain(..start.unwrap_or(self.unread.len()));
            if let Some(received) = self.take(seen) {
                return Some(received);
            }
            seen = self.unread.len();
            self.unread.reserve(READ_BYTES);
            let has_more = seen <= LIMIT_BYTES
                && matches!(
                    timeout_at(deadline, self.stream.read_buf(&mut self.unread)).await,
                    Ok(Ok(1..))
                );
            self.ended = !has_more;
        }
        (!std::mem::take(&mut self.unread).is_empty()).then_some(Received::Malformed)
    }

    pub async fn finish_sending(&mut self) {
        _ = self.stream.shutdown().await;
    }

    /// Closing with input unread would reset the connection, and could lose the last reply.
    pub async fn close(mut self) {
        self.finish_sending().await;
        _ = timeout(
            Duration::from_secs(2),
            tokio::io::copy(&mut self.stream, &mut tokio::io::sink()),
        )
        .await;
    }

    /// The first `seen` bytes are known to hold no whole value.
    fn take<T: for<'a> Deserialize<'a>>(&mut self, seen: usize) -> Option<Received<T>> {
        // Spares parsing a long message again for every few bytes that trickle in.
        if seen > READ_BYTES && !self.unread[seen..].contains(&b'}') {
            return None;
        }
        let mut values = serde_json::Deserializer::from_slice(&self.unread).into_iter::<Value>();
        let (length, message) = match values.next()? {
            Ok(value) => {
                let is_usable = value.is_object() && values.byte_offset() <= LIMIT_BYTES;
                (values.byte_offset(), T::deserialize(value).ok().filter(|_| is_usable))
            }
            Err(error) if error.is_eof() => return None,
            // What came with it is dropped too, so that one bad message gets one answer.
            Err(_) => (self.start_of_next_line_that_opens(), None),
        };
        self.unread.drain(..length);
        Some(message.map_or(Received::Malformed, Received::Message))
    }

    fn start_of_next_line_that_opens(&self) -> usize {
        let found = self.unread.windows(2).position(|pair| matches!(pair, [b'\n' | 0, b'{']));
        found.map_or(self.unread.len(), |at| at + 1)
    }
}

fn is_separator(byte: u8) -> bool {
    byte == 0 || byte.is_ascii_whitespace()
}
