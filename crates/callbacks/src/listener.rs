//! Accepts requests, and judges them by who is asking.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use net::{Guard, Reach};
use tokio::net::{TcpListener, TcpSocket};

use crate::ledger::Ledger;
use crate::message::{Connection, Received, Reply, Request};
use crate::subscription::{Key, Subscription, web_address};

/// A page whose name does not resolve in this time can still be subscribed to.
const LOOKUP_PATIENCE: Duration = Duration::from_secs(1);

/// Without an address, on all interfaces: IPv6 too, if the machine has it.
pub fn bind(address: Option<IpAddr>, port: u16) -> std::io::Result<TcpListener> {
    // Every connection and every callback takes a descriptor.
    _ = rlimit::increase_nofile_limit(1 << 20);
    let listen = |address: IpAddr| {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(true)?;
        socket.bind(SocketAddr::new(address, port))?;
        socket.listen(4096)
    };
    match address {
        Some(address) => listen(address),
        None => {
            listen(Ipv6Addr::UNSPECIFIED.into()).or_else(|_| listen(Ipv4Addr::UNSPECIFIED.into()))
        }
    }
}

/// Waits out failures, which mean that the process is short of descriptors just now.
pub async fn accept(listener: &TcpListener) -> (Connection, IpAddr) {
    loop {
        match listener.accept().await {
            Ok((stream, from)) => return (Connection::new(stream), from.ip().to_canonical()),
            Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
        }
    }
}

pub(crate) async fn serve(listener: TcpListener, ledger: Ledger, guard: Guard) {
    loop {
        let (mut connection, requester) = accept(&listener).await;
        let (ledger, guard) = (ledger.clone(), guard.clone());
        tokio::spawn(async move {
            while let Some(received) = connection.receive().await {
                let success = match received {
                    Received::Message(request) => {
                        carry_out(request, requester, &ledger, &guard).await == Some(true)
                    }
                    Received::Malformed => false,
                };
                if connection.send(&Reply::new(success)).await.is_err() {
                    return;
                }
            }
            connection.close().await;
        });
    }
}

async fn carry_out(
    request: Request,
    requester: IpAddr,
    ledger: &Ledger,
    guard: &Guard,
) -> Option<bool> {
    let ip = match request.ip.trim() {
        "localhost" => Ipv4Addr::LOCALHOST.into(),
        text => text.parse::<IpAddr>().ok()?.to_canonical(),
    };
    Reach::of_callback(requester).check(ip).ok()?;
    let key = Key { callback: SocketAddr::new(ip, request.port()?), url: request.url.into() };
    match &*request.action.to_lowercase() {
        "subscribe" => {
            guard
                .preflight(
                    &web_address(&key.url)?,
                    &Reach::of_requester(requester),
                    LOOKUP_PATIENCE,
                )
                .await
                .ok()?;
            ledger.add(Subscription { key, requester }).await.ok()
        }
        "unsubscribe" => ledger.remove(vec![key]).await.ok(),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use net::testing::DnsServer;

    use super::*;

    /// Nothing is dialled: this ledger's amendments go nowhere.
    #[tokio::test]
    async fn nobody_points_the_server_at_a_place_more_private_than_their_own() {
        let (folder, dns) = (tempfile::tempdir().unwrap(), DnsServer::start().await);
        let ledger = Ledger::open(folder.path(), tokio::sync::mpsc::unbounded_channel().0).unwrap();
        dns.set("inside.test", &["10.0.0.5"]);
        for (requester, callback, host, allowed) in [
            ("127.0.0.1", "10.0.0.9", "localhost", true),
            ("127.0.0.1", "169.254.0.9", "localhost", false),
            ("10.0.0.2", "10.0.0.9", "inside.test", true),
            ("10.0.0.2", "127.0.0.1", "inside.test", false),
            ("10.0.0.2", "10.0.0.2", "localhost", false),
            ("11.0.0.2", "11.0.0.2", "11.0.0.9", true),
            ("11.0.0.2", "11.0.0.3", "11.0.0.9", false),
            ("11.0.0.2", "11.0.0.2", "inside.test", false),
        ] {
            let request = Request {
                action: "subscribe".into(),
                ip: callback.into(),
                port: 1.into(),
                url: format!("http://{host}/"),
            };
            let done =
                carry_out(request, requester.parse().unwrap(), &ledger, dns.fetcher().guard())
                    .await;
            assert_eq!(done == Some(true), allowed, "{requester} naming {callback} and {host}");
        }
    }
}
