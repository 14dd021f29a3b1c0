//! A DNS server on loopback whose answers, good and bad, a test's function gives.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use hickory_proto::op::{Message, ResponseCode};
use hickory_proto::rr::rdata::{CNAME, PTR};
use hickory_proto::rr::{Name, RData, Record};
use tokio::net::UdpSocket;
use tokio_util::task::AbortOnDropHandle;

pub enum Reply {
    Name(String),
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
        let socket = UdpSocket::bind("127.0.0.1:0").await.unwrap();
        let (address, asked) =
            (socket.local_addr().unwrap(), Arc::<Mutex<HashMap<String, u32>>>::default());
        let counts = asked.clone();
        let task = tokio::spawn(async move {
            let mut packet = [0; 1500];
            while let Ok((length, client)) = socket.recv_from(&mut packet).await {
                let question = Message::from_vec(&packet[..length]).unwrap();
                let name = question.queries[0].name.to_string().to_lowercase();
                let name = match name.strip_suffix(".in-addr.arpa.") {
                    Some(reversed) => reversed.rsplit('.').collect::<Vec<_>>().join("."),
                    None => name.trim_end_matches('.').into(),
                };
                let times = *counts
                    .lock()
                    .unwrap()
                    .entry(name.clone())
                    .and_modify(|times| *times += 1)
                    .or_insert(1);
                if let Some(answer) = answer(question, decide(&name, times - 1)) {
                    _ = socket.send_to(&answer, client).await;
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
        Reply::Empty => (ResponseCode::NoError, None),
        Reply::Absent => (ResponseCode::NXDomain, None),
        Reply::Failure => (ResponseCode::ServFail, None),
        Reply::Silence => return None,
    };
    answer.metadata.response_code = code;
    answer.answers.extend(data.map(|data| Record::from_rdata(query.name, 0, data)));
    answer.to_vec().ok()
}
