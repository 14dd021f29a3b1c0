//! Keeps many questions open on one socket, and repeats those that go unanswered.
//!
//! A general resolver spends a task, a timer and a cache entry on each question. This spends a row
//! of a table, and moves dozens of packets in each system call.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, VecDeque};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, IoSliceMut};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use quinn_udp::{BATCH_SIZE, RecvMeta, Transmit, UdpSocketState};
use tokio::io::{AsyncReadExt, AsyncWriteExt, Interest};
use tokio::net::{TcpStream, UdpSocket};
use tokio::sync::{mpsc, oneshot};
use tokio::time::Instant;
use tokio_util::task::AbortOnDropHandle;

use super::pace::Pace;
use super::wire::{Answer, Question};

/// How long each attempt waits. The id stays the same, so a late answer still counts.
const PATIENCE_MS: [u64; 4] = [500, 1000, 1500, 2000];
const AFTER_BUSY: Duration = Duration::from_millis(100);
const TICK: Duration = Duration::from_millis(10);
const TCP_TIMEOUT: Duration = Duration::from_secs(5);
/// The system may join up to this much of neighbouring packets into one read.
const READ_BYTES: usize = 64 << 10;
const MOST_ALIASES: usize = 8;
const TIMED_OUT: &str = "the server did not answer";

type Request = (Vec<Question>, oneshot::Sender<Vec<Answer>>);

pub(super) struct Asker {
    server: SocketAddr,
    requests: mpsc::UnboundedSender<Request>,
    /// The bits of an `f64`.
    rate: Arc<AtomicU64>,
    _task: AbortOnDropHandle<()>,
}

impl Asker {
    pub async fn start(server: SocketAddr, rate: f64) -> io::Result<Self> {
        let own: IpAddr = match server.ip() {
            ip if ip.is_loopback() => ip,
            IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
            IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
        };
        let socket = UdpSocket::bind((own, 0)).await?;
        let state = UdpSocketState::new((&socket).into())?;
        state.set_recv_buffer_size((&socket).into(), 2 << 20)?;
        let rate = Arc::new(AtomicU64::new(rate.to_bits()));
        let (requests, inbox) = mpsc::unbounded_channel();
        let task =
            tokio::spawn(exchange(Line { socket, state, server }, Table::new(rate.clone()), inbox));
        Ok(Self { server, requests, rate, _task: AbortOnDropHandle::new(task) })
    }

    /// Questions a second; 0 is unlimited.
    pub fn set_rate(&self, rate: f64) {
        self.rate.store(rate.to_bits(), Relaxed);
    }

    /// Tells a resolver that is gone from zones that are broken, by asking what every resolver
    /// knows by itself (RFC 6303). Any reply will do.
    pub async fn is_silent(&self) -> bool {
        let own_name = Question::reverse(Ipv4Addr::LOCALHOST.to_bits(), 4);
        self.ask_once(vec![own_name]).await == [Answer::Failed(TIMED_OUT)]
    }

    /// One answer for each question, in order, with delegations followed.
    pub async fn ask(&self, questions: Vec<Question>) -> Vec<Answer> {
        let mut answers = self.ask_once(questions).await;
        for _ in 0..MOST_ALIASES {
            let (mut indices, mut questions) = (Vec::new(), Vec::new());
            for (index, answer) in answers.iter().enumerate() {
                if let Answer::Elsewhere(name) = answer {
                    indices.push(index);
                    questions.push(Question::about(name));
                }
            }
            if indices.is_empty() {
                break;
            }
            for (index, answer) in indices.into_iter().zip(self.ask_once(questions).await) {
                answers[index] = answer;
            }
        }
        answers
    }

    async fn ask_once(&self, questions: Vec<Question>) -> Vec<Answer> {
        let (reply, answered) = oneshot::channel();
        _ = self.requests.send((questions.clone(), reply));
        let mut answers =
            answered.await.unwrap_or_else(|_| vec![Answer::Failed(TIMED_OUT); questions.len()]);
        for (question, answer) in questions.iter().zip(&mut answers) {
            if *answer == Answer::Truncated {
                let whole = tokio::time::timeout(TCP_TIMEOUT, self.ask_over_tcp(question)).await;
                let whole = whole.ok().and_then(Result::ok).flatten();
                *answer =
                    whole.unwrap_or(Answer::Failed("a long answer could not be had over TCP"));
            }
        }
        answers
    }

    async fn ask_over_tcp(&self, question: &Question) -> io::Result<Option<Answer>> {
        let mut stream = TcpStream::connect(self.server).await?;
        stream
            .write_all(&[&(question.0.len() as u16).to_be_bytes()[..], &question.0].concat())
            .await?;
        let mut reply = vec![0; stream.read_u16().await?.into()];
        stream.read_exact(&mut reply).await?;
        Ok(question.read(&reply))
    }
}

struct Batch {
    answers: Vec<Answer>,
    missing: usize,
    reply: oneshot::Sender<Vec<Answer>>,
}

struct Open {
    question: Question,
    batch: u64,
    index: usize,
    attempts: usize,
    sent_at: Instant,
    again_at: Instant,
}

struct Table {
    rate: Arc<AtomicU64>,
    pace: Pace,
    batches: HashMap<u64, Batch>,
    waiting: VecDeque<Open>,
    open: HashMap<u16, Open>,
    /// Hashed with a secret key, a counter gives ids that a forger cannot guess.
    ids: (RandomState, u64),
    outbox: Outbox,
}

impl Table {
    fn new(rate: Arc<AtomicU64>) -> Self {
        let (batches, waiting, open, ids, outbox) = Default::default();
        Self { rate, pace: Pace::new(Instant::now()), batches, waiting, open, ids, outbox }
    }

    fn accept(&mut self, (questions, reply): Request, now: Instant) {
        self.ids.1 += 1;
        let (batch, missing) = (self.ids.1, questions.len());
        if missing == 0 {
            return drop(reply.send(Vec::new()));
        }
        self.batches
            .insert(batch, Batch { answers: vec![Answer::Absent; missing], missing, reply });
        let open = |(index, question)| Open {
            question,
            batch,
            index,
            attempts: 0,
            sent_at: now,
            again_at: now,
        };
        self.waiting.extend(questions.into_iter().enumerate().map(open));
    }

    fn rate(&self) -> f64 {
        f64::from_bits(self.rate.load(Relaxed))
    }

    fn send_new(&mut self, now: Instant) {
        while !self.waiting.is_empty()
            && self.pace.has_room(self.open.len())
            && self.pace.spend(self.rate(), now)
        {
            let Some(mut open) = self.waiting.pop_front() else { break };
            let id = loop {
                self.ids.1 += 1;
                let id = self.ids.0.hash_one(self.ids.1) as u16;
                if !self.open.contains_key(&id) {
                    break id;
                }
            };
            open.question.0[..2].copy_from_slice(&id.to_be_bytes());
            self.outbox.attempt(&mut open, now);
            self.open.insert(id, open);
        }
    }

    fn send_again(&mut self, now: Instant) {
        let (rate, mut given_up) = (self.rate(), Vec::new());
        for (id, open) in self.open.iter_mut().filter(|(_, open)| open.again_at <= now) {
            if open.attempts == PATIENCE_MS.len() {
                given_up.push(*id);
            } else if self.pace.spend(rate, now) {
                self.pace.struggled(now);
                self.outbox.attempt(open, now);
            }
        }
        given_up.into_iter().for_each(|id| self.settle(id, Answer::Failed(TIMED_OUT)));
    }

    fn receive(&mut self, packet: &[u8], now: Instant) -> Option<()> {
        let id = u16::from_be_bytes(*packet.first_chunk()?);
        let open = self.open.get_mut(&id)?;
        match open.question.read(packet)? {
            Answer::Busy(_) if open.attempts < PATIENCE_MS.len() => {
                open.again_at = now + AFTER_BUSY * open.attempts as u32
            }
            Answer::Busy(why) => self.settle(id, Answer::Failed(why)),
            answer => {
                self.pace.answered(now - open.sent_at);
                self.settle(id, answer);
            }
        }
        Some(())
    }

    fn settle(&mut self, id: u16, answer: Answer) {
        let Some(open) = self.open.remove(&id) else { return };
        let Entry::Occupied(mut batch) = self.batches.entry(open.batch) else { return };
        batch.get_mut().answers[open.index] = answer;
        batch.get_mut().missing -= 1;
        if batch.get().missing == 0 {
            let batch = batch.remove();
            _ = batch.reply.send(batch.answers);
        }
    }
}

/// Packets to send, end to end, by their length: those of one length can leave in one call.
#[derive(Default)]
struct Outbox(Vec<Vec<u8>>);

impl Outbox {
    fn attempt(&mut self, open: &mut Open, now: Instant) {
        open.again_at = now + Duration::from_millis(PATIENCE_MS[open.attempts]);
        (open.attempts, open.sent_at) = (open.attempts + 1, now);
        let packet = &open.question.0;
        self.0.resize(self.0.len().max(packet.len() + 1), Vec::new());
        self.0[packet.len()].extend(packet);
    }
}

struct Line {
    socket: UdpSocket,
    state: UdpSocketState,
    server: SocketAddr,
}

impl Line {
    /// A packet that cannot be sent is like one that was lost.
    async fn send(&self, outbox: &mut Outbox) {
        for (length, packets) in outbox.0.iter_mut().enumerate().skip(1) {
            for contents in packets.chunks(length * self.state.max_gso_segments()) {
                let transmit = Transmit {
                    destination: self.server,
                    ecn: None,
                    contents,
                    segment_size: Some(length),
                    src_ip: None,
                };
                let send = || self.state.try_send((&self.socket).into(), &transmit);
                _ = self.socket.async_io(Interest::WRITABLE, send).await;
            }
            packets.clear();
        }
    }

    async fn receive(&self, space: &mut [u8], metas: &mut [RecvMeta]) -> io::Result<usize> {
        let mut buffers: Vec<_> = space.chunks_mut(READ_BYTES).map(IoSliceMut::new).collect();
        let receive = || self.state.recv((&self.socket).into(), &mut buffers, metas);
        self.socket.async_io(Interest::READABLE, receive).await
    }
}

async fn exchange(line: Line, mut table: Table, mut inbox: mpsc::UnboundedReceiver<Request>) {
    let (mut space, mut metas) =
        (vec![0; BATCH_SIZE * READ_BYTES], [RecvMeta::default(); BATCH_SIZE]);
    let mut ticks = tokio::time::interval(TICK);
    ticks.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    loop {
        tokio::select! {
            Some(request) = inbox.recv() => table.accept(request, Instant::now()),
            _ = ticks.tick() => table.send_again(Instant::now()),
            received = line.receive(&mut space, &mut metas) => {
                let (now, count) = (Instant::now(), received.unwrap_or(0));
                for (meta, buffer) in metas[..count].iter().zip(space.chunks(READ_BYTES)) {
                    if (meta.addr.ip(), meta.addr.port()) == (line.server.ip(), line.server.port()) {
                        let packets = buffer[..meta.len].chunks(meta.stride.max(1));
                        packets.for_each(|packet| _ = table.receive(packet, now));
                    }
                }
            }
        }
        table.send_new(Instant::now());
        line.send(&mut table.outbox).await;
    }
}
