//! HTTPS against a small device's kind of server: a self-signed certificate, and an abrupt close.
//! The key beside this file was made for this test and protects nothing.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::Arc;

use net::{FetchError, Reach, Request};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use crate::Rig;

/// Answers one connection with each of `replies`, closing each without a TLS `close_notify`.
fn serve(listener: &TcpListener, replies: &[&str]) {
    let certificate = CertificateDer::from(&include_bytes!("certificate.der")[..]);
    let key = PrivateKeyDer::Pkcs8(include_bytes!("throwaway-key.der")[..].into());
    let config =
        ServerConfig::builder_with_provider(CryptoProvider::get_default().unwrap().clone());
    let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let config = Arc::new(config.with_single_cert(vec![certificate], key).unwrap());
    for (reply, socket) in replies.iter().zip(listener.incoming()) {
        let connection = ServerConnection::new(config.clone()).unwrap();
        let mut stream = StreamOwned::new(connection, socket.unwrap());
        if BufReader::new(&mut stream).lines().map_while(Result::ok).any(|line| line.is_empty()) {
            stream.write_all(reply.as_bytes()).and_then(|()| stream.flush()).unwrap();
        }
    }
}

#[tokio::test]
async fn a_self_signed_server_is_read_only_if_that_was_asked_for() {
    let (rig, listener) = (Rig::start().await, TcpListener::bind("127.0.0.1:0").unwrap());
    let url = format!("https://{}/", listener.local_addr().unwrap()).parse().unwrap();
    let replies =
        ["", "HTTP/1.0 200 OK\r\n\r\nwhole", "HTTP/1.0 200 OK\r\nContent-Length: 9\r\n\r\nhalf"];
    std::thread::spawn(move || serve(&listener, &replies));

    let mut request = Request::get(url, Reach::Owner);
    let error = rig.fetcher.fetch(&request).await.unwrap_err();
    assert!(error.to_string().contains("is self-signed"), "{error}");
    request.accept_invalid_certificates = true;
    assert_eq!(rig.fetcher.fetch(&request).await.unwrap().body, "whole");
    assert_eq!(rig.fetcher.fetch(&request).await.unwrap_err(), FetchError::CutOff);
}
