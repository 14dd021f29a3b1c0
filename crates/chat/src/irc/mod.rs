//! Serves the rooms to ordinary IRC clients, with a token as the password.

mod commands;
pub mod line;
mod outlet;

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use accounts::Proof;
use model::Problem;
use model::account::Secret;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::net::tcp::OwnedReadHalf;
use tokio::net::{TcpListener, TcpStream};
use tokio::time::timeout;

use self::commands::Client;
use self::line::{Command, SERVER};
use self::outlet::IrcOutlet;
use crate::Chat;
use crate::hub::Outlet;
use crate::session::Session;

/// Tags may add this much to a line.
const LONGEST_LINE_BYTES: u64 = 8704;
const REGISTRATION_TIME: Duration = Duration::from_secs(30);
const PING_AFTER: Duration = Duration::from_secs(120);

impl Chat {
    /// Never ends.
    pub async fn serve_irc(self, listener: TcpListener) {
        loop {
            match listener.accept().await {
                Ok((stream, from)) => _ = tokio::spawn(self.clone().converse(stream, from.ip())),
                Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
            }
        }
    }

    async fn converse(self, stream: TcpStream, from: IpAddr) {
        _ = stream.set_nodelay(true);
        // Until it has been seen to be writable, the first attempt to write would be refused.
        _ = stream.writable().await;
        let (input, output) = stream.into_split();
        let outlet = Arc::new(IrcOutlet::new(output));
        let mut lines = Lines { input: BufReader::with_capacity(1024, input), line: Vec::new() };
        let talk = async {
            let registered =
                timeout(REGISTRATION_TIME, self.register(&mut lines, &outlet, from)).await;
            let mut client = Client::welcome(
                registered.map_err(|_| "Registration took too long")??,
                outlet.clone(),
            );
            loop {
                let line = match timeout(PING_AFTER, lines.next()).await {
                    Ok(line) => line?,
                    Err(_) => {
                        outlet.send(&format!("PING :{SERVER}\r\n"));
                        timeout(PING_AFTER, lines.next()).await.map_err(|_| "Ping timeout")??
                    }
                };
                if let Some(command) = line::parse(&line) {
                    client.handle(command).await?;
                }
            }
        };
        let ended: Result<(), String> = tokio::select! {
            ended = talk => ended,
            _ = outlet.drain() => return,
        };
        ended.unwrap_or_else(|why| outlet.close(&why));
    }

    async fn register(
        &self,
        lines: &mut Lines,
        outlet: &Arc<IrcOutlet>,
        from: IpAddr,
    ) -> Result<Session, String> {
        let (mut proof, mut nick, mut has_user, mut is_negotiating) =
            (None, None::<String>, false, false);
        let reply = |words: &[&str], text: &str| outlet.send(&line::write(SERVER, words, text));
        loop {
            let line = lines.next().await?;
            let Some(Command { name, parameters }) = line::parse(&line) else { continue };
            match (&*name, &parameters[..]) {
                // Some clients send `name:password`.
                ("PASS", [password, ..]) => {
                    proof =
                        password.rsplit(':').next().map(|token| Proof::Token(Secret(token.into())))
                }
                ("NICK", [wanted, ..]) => nick = Some((*wanted).into()),
                ("USER", [_, ..]) => has_user = true,
                ("CAP", [verb, rest @ ..]) => {
                    is_negotiating =
                        commands::negotiate(outlet, "*", verb, rest).unwrap_or(is_negotiating)
                }
                ("PING", [token, ..]) => reply(&["PONG", SERVER], token),
                ("QUIT", _) => return Err("Goodbye".into()),
                _ => reply(&["451", "*"], "You have not registered"),
            }
            let Some(wanted) = nick.take_if(|_| has_user && !is_negotiating) else { continue };
            match self.enter(proof.clone(), Some(&wanted), from, outlet.clone()).await {
                Ok(session) => return Ok(session),
                Err(problem @ Problem::Conflict(_)) => {
                    reply(&["433", "*", &wanted], &problem.to_string())
                }
                Err(problem @ Problem::Invalid { .. }) => {
                    reply(&["432", "*", &wanted], &problem.to_string())
                }
                Err(problem) => {
                    reply(&["464", "*"], &problem.to_string());
                    return Err(problem.to_string());
                }
            }
        }
    }
}

struct Lines {
    input: BufReader<OwnedReadHalf>,
    line: Vec<u8>,
}

impl Lines {
    /// Cancelling the wait loses nothing.
    async fn next(&mut self) -> Result<String, String> {
        let room = LONGEST_LINE_BYTES - self.line.len() as u64;
        _ = (&mut self.input).take(room).read_until(b'\n', &mut self.line).await;
        match std::mem::take(&mut self.line) {
            line if line.ends_with(b"\n") => Ok(String::from_utf8_lossy(&line).into()),
            line if line.len() as u64 == LONGEST_LINE_BYTES => Err("That line is too long".into()),
            _ => Err("Connection closed".into()),
        }
    }
}
