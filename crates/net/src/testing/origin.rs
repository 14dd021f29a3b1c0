//! A scriptable HTTP/1.1 server on loopback. It writes the wire by hand, so it can misbehave.

use std::collections::HashMap;
use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytes::Bytes;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_util::task::AbortOnDropHandle;
use url::Url;

/// A reply to send.
#[derive(Clone, Debug, Default)]
pub struct Page {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Bytes,
    pub delay: Duration,
    pub ending: Ending,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ending {
    #[default]
    Complete,
    /// Closes the connection halfway through the body.
    CutOff,
    /// Goes silent halfway through the body.
    Stalls,
    /// Sends the body again and again, with this pause between.
    Endless(Duration),
}

impl Page {
    pub fn new(status: u16, body: impl Into<Bytes>) -> Self {
        Self { status, body: body.into(), ..Self::default() }
    }

    pub fn html(body: impl Into<Bytes>) -> Self {
        Self::new(200, body).header("Content-Type", "text/html; charset=utf-8")
    }

    pub fn redirect(status: u16, location: impl AsRef<str>) -> Self {
        Self::new(status, "").header("Location", location.as_ref())
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    pub fn after(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    pub fn ending(self, ending: Ending) -> Self {
        Self { ending, ..self }
    }
}

/// A request that arrived.
#[derive(Clone, Debug, Default)]
pub struct Received {
    pub method: String,
    /// With its query; a whole URL if the origin was used as a proxy.
    pub path: String,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
    /// Which connection carried it, counted from 0.
    pub connection: usize,
}

impl Received {
    pub fn header(&self, name: &str) -> Option<&str> {
        let found = self.headers.iter().find(|(own, _)| own.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.as_str())
    }
}

type Handler = Box<dyn FnMut(&Received) -> Page + Send>;

#[derive(Default)]
struct Script {
    handlers: HashMap<String, Handler>,
    received: Vec<Received>,
}

/// Answers 404 for any path that has not been set.
pub struct Origin {
    address: SocketAddr,
    script: Arc<Mutex<Script>>,
    _task: AbortOnDropHandle<()>,
}

impl Origin {
    pub async fn start() -> Self {
        Self::start_on("127.0.0.1").await
    }

    /// On another loopback address, to stand for another host.
    pub async fn start_on(address: &str) -> Self {
        let listener = TcpListener::bind((address, 0)).await.unwrap();
        let (address, script) = (listener.local_addr().unwrap(), Arc::<Mutex<Script>>::default());
        let task = tokio::spawn(accept(listener, script.clone()));
        Self { address, script, _task: AbortOnDropHandle::new(task) }
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn url(&self, path: &str) -> Url {
        self.url_on(&self.address.ip().to_string(), path)
    }

    /// The same page under another host, such as a name that the test's DNS server knows.
    pub fn url_on(&self, host: &str, path: &str) -> Url {
        Url::parse(&format!("http://{host}:{}{path}", self.address.port())).unwrap()
    }

    /// Serves `page` at `path`, whatever the query, from now on.
    pub fn set(&self, path: &str, page: Page) {
        self.respond(path, move |_| page.clone());
    }

    pub fn respond(&self, path: &str, handler: impl FnMut(&Received) -> Page + Send + 'static) {
        self.script.lock().unwrap().handlers.insert(path.into(), Box::new(handler));
    }

    pub fn received(&self) -> Vec<Received> {
        self.script.lock().unwrap().received.clone()
    }
}

async fn accept(listener: TcpListener, script: Arc<Mutex<Script>>) {
    let mut connections = JoinSet::new();
    for number in 0.. {
        let (stream, _) = listener.accept().await.unwrap();
        connections.spawn(converse(BufReader::new(stream), number, script.clone()));
    }
}

async fn converse(
    mut stream: BufReader<TcpStream>,
    connection: usize,
    script: Arc<Mutex<Script>>,
) -> io::Result<()> {
    stream.get_ref().set_nodelay(true)?;
    loop {
        let request = Received { connection, ..read_request(&mut stream).await? };
        let sends_body = request.method != "HEAD";
        let page = {
            let mut script = script.lock().unwrap();
            let handler = script.handlers.get_mut(request.path.split('?').next().unwrap());
            let page = handler.map_or_else(|| Page::new(404, "Not found"), |reply| reply(&request));
            script.received.push(request);
            page
        };
        if !page.delay.is_zero() {
            tokio::time::sleep(page.delay).await;
        }
        write_page(stream.get_mut(), &page, sends_body).await?;
    }
}

async fn read_request(stream: &mut BufReader<TcpStream>) -> io::Result<Received> {
    let mut lines = stream.lines();
    let first = lines.next_line().await?.ok_or(io::ErrorKind::UnexpectedEof)?;
    let mut words = first.split(' ').map(String::from);
    let (method, path) = words.next().zip(words.next()).ok_or(io::ErrorKind::InvalidData)?;
    let mut request = Received { method, path, ..Received::default() };
    while let Some((name, value)) = lines.next_line().await?.unwrap_or_default().split_once(':') {
        request.headers.push((name.into(), value.trim().into()));
    }
    request.body = vec![0; request.header("content-length").map_or(0, |n| n.parse().unwrap())];
    stream.read_exact(&mut request.body).await?;
    Ok(request)
}

async fn write_page(stream: &mut TcpStream, page: &Page, sends_body: bool) -> io::Result<()> {
    let mut head = format!("HTTP/1.1 {} Scripted\r\n", page.status);
    head.extend(page.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")));
    if !matches!(page.ending, Ending::Endless(_)) {
        head += &format!("Content-Length: {}\r\n", page.body.len());
    }
    stream.write_all((head + "\r\n").as_bytes()).await?;
    match page.ending {
        _ if !sends_body => Ok(()),
        Ending::Complete => stream.write_all(&page.body).await,
        Ending::CutOff | Ending::Stalls => {
            stream.write_all(&page.body[..page.body.len() / 2]).await?;
            if page.ending == Ending::Stalls {
                stream.read_u8().await?;
            }
            Err(io::ErrorKind::ConnectionAborted.into())
        }
        Ending::Endless(pause) => loop {
            stream.write_all(&page.body).await?;
            tokio::time::sleep(pause).await;
        },
    }
}
