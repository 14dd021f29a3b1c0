//! A DNS server on loopback that answers from a table and records what it was asked.

use std::collections::HashMap;
use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, Mutex};

use hickory_proto::op::{Message, ResponseCode};
use hickory_proto::rr::{RData, Record};
use tokio::net::UdpSocket;
use tokio_util::task::AbortOnDropHandle;

use crate::{Fetcher, Resolver};

pub struct DnsServer {
    address: SocketAddr,
    zone: Arc<Mutex<Zone>>,
    _task: AbortOnDropHandle<()>,
}

#[derive(Default)]
struct Zone {
    addresses: HashMap<String, Vec<IpAddr>>,
    ttl_seconds: u32,
    asked: Vec<String>,
}

impl DnsServer {
    /// Starts with no names, and with a TTL of 0, so that a changed answer is seen at once.
    pub async fn start() -> Self {
        let socket = UdpSocket::bind("127.0.0.1:0").await.unwrap();
        let (address, zone) = (socket.local_addr().unwrap(), Arc::<Mutex<Zone>>::default());
        let task = tokio::spawn(serve(socket, zone.clone()));
        Self { address, zone, _task: AbortOnDropHandle::new(task) }
    }

    /// For `--resolver`.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn resolver(&self) -> Resolver {
        Resolver::new(Some(self.address))
    }

    pub fn fetcher(&self) -> Fetcher {
        Fetcher::new(self.resolver())
    }

    /// Replaces the addresses of `name`.
    pub fn set(&self, name: &str, addresses: &[&str]) {
        let addresses = addresses.iter().map(|address| address.parse().unwrap()).collect();
        self.zone.lock().unwrap().addresses.insert(name.into(), addresses);
    }

    pub fn set_ttl_seconds(&self, seconds: u32) {
        self.zone.lock().unwrap().ttl_seconds = seconds;
    }

    /// The name in each question so far.
    pub fn asked(&self) -> Vec<String> {
        self.zone.lock().unwrap().asked.clone()
    }
}

async fn serve(socket: UdpSocket, zone: Arc<Mutex<Zone>>) {
    let mut packet = [0; 4096];
    while let Ok((length, client)) = socket.recv_from(&mut packet).await {
        let answer = zone.lock().unwrap().answer(Message::from_vec(&packet[..length]).unwrap());
        socket.send_to(&answer.to_vec().unwrap(), client).await.ok();
    }
}

impl Zone {
    fn answer(&mut self, question: Message) -> Message {
        let query = question.queries[0].clone();
        let name = query.name.to_ascii().trim_end_matches('.').to_lowercase();
        let mut answer = question.into_response();
        answer.metadata.recursion_available = true;
        match self.addresses.get(&name) {
            None => answer.metadata.response_code = ResponseCode::NXDomain,
            Some(addresses) => answer.answers.extend(
                (addresses.iter().map(|&address| RData::from(address)))
                    .filter(|data| data.record_type() == query.query_type)
                    .map(|data| Record::from_rdata(query.name.clone(), self.ttl_seconds, data)),
            ),
        }
        self.asked.push(name);
        answer
    }
}
