use std::time::Duration;

use net::testing::{Origin, Page};
use serde_json::{Value, json};
use tokio::io::AsyncReadExt;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::time::{sleep, timeout};

use crate::{PATIENCE, Server, listen};

/// Passes over probes, which send nothing.
async fn notified(callback: &TcpListener) -> Value {
    loop {
        let mut text = String::new();
        timeout(PATIENCE, callback.accept())
            .await
            .unwrap()
            .unwrap()
            .0
            .read_to_string(&mut text)
            .await
            .unwrap();
        if !text.is_empty() {
            return serde_json::from_str(&text).unwrap();
        }
    }
}

/// The second request from now shows that the first has been dealt with.
async fn polled(origin: &Origin) {
    let wanted = origin.received().len() + 2;
    while origin.received().len() < wanted {
        sleep(Duration::from_millis(20)).await;
    }
}

#[tokio::test]
async fn no_change_is_lost_to_a_restart_of_either_side() {
    let (folder, origin) = (tempfile::tempdir().unwrap(), Origin::start().await);
    let url = origin.url("/").to_string();
    let expected = json!({ "action": "notify", "url": url });
    origin.set("/", Page::html("one"));
    let (server, (callback, port)) = (Server::start(folder.path()).await, listen(0).await);
    assert!(server.ask("subscribe", port, &url).await);
    polled(&origin).await;

    server.kill().await;
    origin.set("/", Page::html("two"));
    let server = Server::start(folder.path()).await;
    assert_eq!(notified(&callback).await, expected);
    polled(&origin).await;

    // The change is found while the callback is down, and the server is killed owing it.
    drop(callback);
    origin.set("/", Page::html("three"));
    polled(&origin).await;
    server.kill().await;
    let _server = Server::start(folder.path()).await;
    polled(&origin).await;
    assert_eq!(notified(&listen(port).await.0).await, expected);
}

#[tokio::test]
async fn dead_and_silent_callbacks_are_dropped_and_delay_nobody() {
    let (folder, origin) = (tempfile::tempdir().unwrap(), Origin::start().await);
    let url = origin.url("/").to_string();
    origin.set("/", Page::html("one"));
    // Bound but not listening, so that it refuses and no other test can take its port.
    let dead = TcpSocket::new_v4().unwrap();
    dead.bind(([127, 0, 0, 1], 0).into()).unwrap();
    // With its backlog full, a listener leaves connections unanswered.
    let silent = TcpSocket::new_v4().unwrap();
    silent.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let silent = silent.listen(0).unwrap();
    let _filler = TcpStream::connect(silent.local_addr().unwrap()).await.unwrap();
    let (server, (live, live_port)) = (Server::start(folder.path()).await, listen(0).await);
    for port in [silent.local_addr().unwrap().port(), dead.local_addr().unwrap().port(), live_port]
    {
        assert!(server.ask("subscribe", port, &url).await);
    }
    assert!(
        server
            .ask("subscribe", dead.local_addr().unwrap().port(), "http://never-changes.test/")
            .await
    );
    let subscriptions = || {
        std::fs::read_to_string(folder.path().join("subs.txt")).unwrap().matches("http://").count()
    };
    polled(&origin).await;

    origin.set("/", Page::html("two"));
    notified(&live).await;
    assert_eq!(subscriptions(), 4, "the live one was told before the others were given up on");
    let dropped = async {
        while subscriptions() > 1 {
            sleep(Duration::from_millis(100)).await;
        }
    };
    timeout(Duration::from_secs(30), dropped).await.unwrap();
    assert!(server.ask("unsubscribe", live_port, &url).await);
}
