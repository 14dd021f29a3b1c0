use std::collections::HashMap;
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, BufReader};

use crate::{Server, listen, request};

const CLIENTS: u64 = 16;
const ANSWERS_WANTED: usize = 4000;

/// Each client toggles subscriptions of its own until the server is killed under it.
#[tokio::test(flavor = "multi_thread")]
async fn every_answered_request_holds_after_a_kill() {
    let folder = tempfile::tempdir().unwrap();
    let (callback, port) = listen(0).await;
    tokio::spawn(async move { while callback.accept().await.is_ok() {} });
    // Whether each is subscribed. One whose request was cut off may be either, and is left out.
    let mut answered = HashMap::<String, bool>::new();
    let (mut answers, mut round) = (0, 0_u64);
    while answers < ANSWERS_WANTED || round < 10 {
        round += 1;
        let server = Server::start(folder.path()).await;
        let file = std::fs::read_to_string(folder.path().join("subs.txt")).unwrap();
        for (url, subscribed) in &answered {
            assert_eq!(
                file.contains(&format!("\n127.0.0.1 {port} {url} ")),
                *subscribed,
                "{url} in round {round}"
            );
        }
        let mut clients = Vec::new();
        for client in 0..CLIENTS {
            let mut peer = server.connect().await;
            clients.push(tokio::spawn(async move {
                let mut log = Vec::new();
                for step in 0.. {
                    let url =
                        format!("http://127.0.0.1:{port}/{client}/{}", (step / 2 + round * 7) % 40);
                    let action = if step % 4 == 1 { "unsubscribe" } else { "subscribe" };
                    let reply = peer.ask(request(action, port, &url).to_string().as_bytes()).await;
                    log.push((url, reply.map(|success| success && action == "subscribe")));
                    assert_ne!(reply, Some(false));
                    if reply.is_none() {
                        break;
                    }
                }
                log
            }));
        }
        tokio::time::sleep(Duration::from_micros(20_000 + round * 37_937 % 150_000)).await;
        server.kill().await;
        for (url, state) in futures::future::try_join_all(clients).await.unwrap().concat() {
            answers += 1;
            _ = match state {
                Some(subscribed) => answered.insert(url, subscribed),
                None => answered.remove(&url),
            };
        }
        if round % 3 == 0 {
            std::fs::remove_dir_all(folder.path().join("cache")).unwrap();
        }
    }
}

#[tokio::test]
async fn a_file_edited_by_hand_is_used_and_its_bad_line_is_reported_and_kept() {
    let folder = tempfile::tempdir().unwrap();
    let (path, (_callback, port)) = (folder.path().join("subs.txt"), listen(0).await);
    let edited = format!(
        "\u{feff}127.0.0.1\t{port}  http://a.test/\r\n# mine\r\n127.0.0.1 port http://b.test/\r\n127.0.0.1 {port} http://c.test/"
    );
    std::fs::write(&path, edited).unwrap();
    let mut server = Server::start(folder.path()).await;
    let warning = BufReader::new(server.process.stderr.take().unwrap())
        .lines()
        .next_line()
        .await
        .unwrap()
        .unwrap();
    assert!(warning.contains("line 3"), "{warning}");

    assert!(server.ask("unsubscribe", port, "http://a.test/").await);
    let file = std::fs::read_to_string(&path).unwrap();
    assert_eq!(
        ["a.test", "# mine", "b.test", "c.test"].map(|text| file.contains(text)),
        [false, true, true, true]
    );
}
