use std::process::Stdio;

use callbacks::message::LIMIT_BYTES;
use net::testing::{Origin, Page};
use serde_json::json;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;

use crate::{Server, last_word, listen, request};

const URL: &str = "http://nowhere.test/";

#[tokio::test]
async fn requests_are_read_however_they_are_framed() {
    let folder = tempfile::tempdir().unwrap();
    let server = Server::start(folder.path()).await;
    let (_callback, port) = listen(0).await;
    let mut peer = server.connect().await;
    let loose = json!({ "action": "SUBSCRIBE", "ip": "127.0.0.1", "port": port.to_string(), "url": URL, "extra": "}" });
    for byte in format!("{loose:#}").bytes() {
        peer.send(&[byte]).await;
    }
    assert_eq!(peer.reply().await, Some(true));

    let (subscribe, unsubscribe) =
        (request("subscribe", port, URL), request("unsubscribe", port, URL));
    peer.send(format!("\0{subscribe}{unsubscribe}\r\nnonsense\n{unsubscribe}").as_bytes()).await;
    for expected in [true, true, false, false] {
        assert_eq!(peer.reply().await, Some(expected));
    }
}

#[tokio::test]
async fn bad_requests_fail_and_harm_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let server = Server::start(folder.path()).await;
    let (_callback, port) = listen(0).await;
    let with = |field: &str, value| {
        let mut request = request("subscribe", port, URL);
        request[field] = value;
        request.to_string()
    };
    let padded =
        |length: usize| with("pad", json!("x".repeat(length - with("pad", json!("")).len())));
    let mut peer = server.connect().await;
    for bad in [
        "[]".into(),
        "{}".into(),
        "{,".into(),
        with("action", json!("dance")),
        with("ip", json!("300.1.1.1")),
        with("port", json!(0)),
        with("port", json!(65536)),
        with("port", json!(1.5)),
        with("url", json!("nowhere.test")),
        with("url", json!("file:///etc/hosts")),
        with("url", json!("cyberscape:sample")),
        padded(LIMIT_BYTES + 1),
    ] {
        assert_eq!(peer.ask(bad.as_bytes()).await, Some(false), "{bad:.99}");
    }
    assert_eq!(peer.ask(padded(LIMIT_BYTES).as_bytes()).await, Some(true));
    assert_eq!(peer.ask(&padded(4 * LIMIT_BYTES).as_bytes()[..3 * LIMIT_BYTES]).await, Some(false));
    assert_eq!(server.connect().await.reply().await, None, "an idle connection is closed");
}

#[tokio::test]
async fn the_three_programs_work_together() {
    let folder = tempfile::tempdir().unwrap();
    let (server, origin) = (Server::start(folder.path()).await, Origin::start().await);
    let mut edition = 0;
    origin.respond("/", move |_| {
        edition += 1;
        Page::html(format!("<!-- {edition} -->"))
    });
    let mut callback = Command::new(env!("CARGO_BIN_EXE_client-callback"));
    callback.args(["0", "--bind", "127.0.0.1"]).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut callback = callback.kill_on_drop(true).spawn().unwrap();
    let port = last_word(
        &BufReader::new(callback.stderr.take().unwrap())
            .lines()
            .next_line()
            .await
            .unwrap()
            .unwrap(),
    );

    let (url, server_port) =
        (format!("http://{}?b=%7e", origin.address()), server.port.to_string());
    let configure = async |action| {
        let arguments = [action, "127.0.0.1", &server_port, "127.0.0.1", &port.to_string(), &url];
        let output = Command::new(env!("CARGO_BIN_EXE_client-configure"))
            .args(arguments)
            .output()
            .await
            .unwrap();
        (
            output.status.code().unwrap(),
            String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
        )
    };
    assert_eq!(configure("unsubscribe").await, (1, "fail\n".into()));
    assert_eq!(configure("subscribe").await, (0, "success\n".into()));
    assert_eq!(
        BufReader::new(callback.stdout.take().unwrap()).lines().next_line().await.unwrap().unwrap(),
        url
    );
    server.kill().await;
    let (status, said) = configure("subscribe").await;
    assert!(status == 2 && said.contains("cannot reach the server"), "{said}");
}
