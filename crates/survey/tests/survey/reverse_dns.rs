//! A DNS server on loopback whose answers, good and bad, a test's function gives.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use hickory_proto::op::{Message, ResponseCode};
use hickory_proto::rr::rdata::{CNAME, PTR};
use hickory_proto::rr::{Name, RData, Record};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, UdpSocket};
use tokio_util::task::AbortOnDropHandle;

pub enum Reply {
    Name(String),
    /// Cut off over UDP, and whole over TCP.
    LongName(String),
    Alias(String),
    Address([u8; 4]),
    Empty,
    Absent,
    Failure,
    Silence,
}

pub struct ReverseDns {
    address: SocketAddr,
    asked: Arc<Mutex<HashMap<String, u32>>>,
    _task: AbortOnDropHandle<()>,
}

impl ReverseDns {
    /// `decide` gets a name, turned round if it is a reverse one (`11.0.0.1`), and how often it
    /// was asked for before.
    pub async fn start(decide: impl Fn(&str, u32) -> Reply + Send + 'static) -> Self {
        let (socket, listener) = loop {
            let socket = UdpSocket::bind("127.0.0.1:0").await.unwrap();
            if let Ok(listener) = TcpListener::bind(socket.local_addr().unwrap()).await {
                break (socket, listener);
            }
        };
        let (address, asked) =
            (socket.local_addr().unwrap(), Arc::<Mutex<HashMap<String, u32>>>::default());
        let counts = asked.clone();
        let respond = move |packet: &[u8], is_over_tcp| {
            let question = Message::from_vec(packet).unwrap();
            let name = question.queries[0].name.to_string().to_lowercase();
            let name = match name.strip_suffix(".in-addr.arpa.") {
                Some(reversed) => reversed.rsplit('.').collect::<Vec<_>>().join("."),
                None => name.trim_end_matches('.').into(),
            };
            let mut counts = counts.lock().unwrap();
            let times = *counts.entry(name.clone()).and_modify(|times| *times += 1).or_insert(1);
            match decide(&name, times - 1) {
                Reply::LongName(name) if is_over_tcp => answer(question, Reply::Name(name)),
                reply => answer(question, reply),
            }
        };
        let task = tokio::spawn(async move {
            let mut packet = [0; 1500];
            loop {
                tokio::select! {
                    Ok((length, client)) = socket.recv_from(&mut packet) => {
                        if let Some(answer) = respond(&packet[..length], false) {
                            _ = socket.send_to(&answer, client).await;
                        }
                    }
                    Ok((mut stream, _)) = listener.accept() => {
                        let mut question = vec![0; stream.read_u16().await.unwrap().into()];
                        stream.read_exact(&mut question).await.unwrap();
                        let answer = respond(&question, true).unwrap();
                        stream.write_u16(answer.len() as u16).await.unwrap();
                        stream.write_all(&answer).await.unwrap();
                    }
                }
            }
        });
        Self { address, asked, _task: AbortOnDropHandle::new(task) }
    }

    pub fn resolver(&self) -> net::Resolver {
        net::Resolver::new(Some(self.address))
    }

    pub fn times_asked(&self, name: &str) -> u32 {
        self.asked.lock().unwrap().get(name).copied().unwrap_or(0)
    }
}

fn answer(question: Message, reply: Reply) -> Option<Vec<u8>> {
    let query = question.queries[0].clone();
    let mut answer = question.into_response();
    answer.metadata.recursion_available = true;
    let (code, data) = match reply {
        Reply::Name(name) => {
            (ResponseCode::NoError, Some(RData::PTR(PTR(Name::from_ascii(name).unwrap()))))
        }
        Reply::Alias(name) => {
            (ResponseCode::NoError, Some(RData::CNAME(CNAME(Name::from_ascii(name).unwrap()))))
        }
        Reply::Address(octets) => {
            let data = Some(RData::from(std::net::IpAddr::from(octets)));
            (ResponseCode::NoError, data.filter(|data| data.record_type() == query.query_type))
        }
        Reply::LongName(_) => {
            answer.metadata.truncation = true;
            (ResponseCode::NoError, None)
        }
        Reply::Empty => (ResponseCode::NoError, None),
        Reply::Absent => (ResponseCode::NXDomain, None),
        Reply::Failure => (ResponseCode::ServFail, None),
        Reply::Silence => return None,
    };
    answer.metadata.response_code = code;
    answer.answers.extend(data.map(|data| Record::from_rdata(query.name, 0, data)));
    answer.to_vec().ok()
}
