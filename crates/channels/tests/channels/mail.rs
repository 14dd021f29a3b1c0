//! E-mail, to aiosmtpd.

use std::process::Stdio;

use tokio::io::{AsyncBufReadExt, BufReader};

use super::*;

#[tokio::test]
async fn mail_reaches_a_real_server() {
    let bench = Bench::on_sqlite().await;
    let mut server = peer(&["smtp"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines();
    let mut next = async || {
        let line = tokio::time::timeout(Duration::from_secs(60), lines.next_line())
            .await
            .unwrap()
            .unwrap();
        serde_json::from_str::<Value>(
            &line.expect("python3 needs aiosmtpd; scripts/test installs it"),
        )
        .unwrap()
    };
    let [plain, tls]: [u16; 2] = from_value(next().await).unwrap();
    bench.dns.set("mail.test", &["127.0.0.1"]);
    let url =
        |start: &str, port, rest: &str| format!("{start}example.test:{port}?smtp=mail.test&{rest}");
    let try_once = async |url: String| {
        let id = bench.try_add(json!({ "url": url, "only_when_chosen": true })).await.unwrap().id;
        bench.channels.test(&bench.owner, id).await.unwrap().error
    };

    let login = "mailtos://sender:p%40ss%2Fword@";
    for url in [url(login, plain, "verify=no"), url(login, tls, "verify=no&mode=ssl")] {
        assert_eq!(try_once(url).await, None);
        let mail = next().await;
        assert_eq!(
            (&mail["signed_in"], &mail["recipients"]),
            (&json!(true), &json!(["sender@example.test"]))
        );
    }
    for (url, expected) in [
        (url(login, plain, ""), "certificate"),
        (url("mailtos://sender:wrong@", plain, "verify=no"), "535"),
        (url("mailto://", plain, "to=unknown@example.test"), "No such mailbox"),
    ] {
        let error = try_once(url).await.unwrap();
        assert!(error.contains(expected), "{error}");
    }

    bench
        .try_add(json!({ "url": url("mailto://", plain, "to=busy@example.test,a+b@example.test") }))
        .await
        .unwrap();
    let _worker = bench.run();
    bench.change(1, "Café\r\nBcc: thief@example.test", "<script>größer</script>").await;
    let mail = next().await;
    bench.wait_for(3, DeliveryState::Sent).await;
    let entry = bench.log().await.remove(0);
    assert_eq!(entry.attempts, 2);
    assert_eq!(mail["recipients"], json!(["busy@example.test", "a+b@example.test"]));
    assert_eq!(mail["headers"]["subject"], "Changed: Café  Bcc: thief@example.test");
    assert_eq!(
        mail["headers"]["message-id"],
        format!("<{}@example.test>", entry.message_id.unwrap())
    );
    assert!(mail["text/plain"].as_str().unwrap().contains("+ <script>größer</script>"));
    assert!(mail["text/html"].as_str().unwrap().contains("+ &lt;script&gt;größer"));
}
