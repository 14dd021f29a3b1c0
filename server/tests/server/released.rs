//! Data folders made by released versions, in `server/tests/released/`. Each has the replies that
//! its version gave, and every later one must give at least those.

use std::fs::{self, File};
use std::path::Path;

use flate2::read::GzDecoder;
use serde_json::Value;
use store::testing::Scratch;
use store::{Dialect, sql};

use crate::instance::Instance;

/// A later version may add fields.
fn assert_holds(now: &Value, then: &Value, at: &str) {
    match (now, then) {
        (_, Value::Object(fields)) => {
            fields
                .iter()
                .for_each(|(name, then)| assert_holds(&now[name], then, &format!("{at} {name}")));
        }
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            now.iter().zip(then).for_each(|(now, then)| assert_holds(now, then, at));
        }
        _ => assert_eq!(now, then, "{at}"),
    }
}

async fn unpacked(release: &Path) -> Scratch {
    let scratch = Scratch::new(Dialect::Sqlite).await;
    let mut packed = GzDecoder::new(File::open(release.join("cyberscape.db.gz")).unwrap());
    std::io::copy(&mut packed, &mut File::create(&scratch.url["sqlite:".len()..]).unwrap())
        .unwrap();
    scratch
}

#[tokio::test]
async fn every_released_format_opens_whole_in_either_database() {
    let releases =
        Vec::from_iter(fs::read_dir("tests/released").unwrap().map(|entry| entry.unwrap().path()));
    assert!(!releases.is_empty());
    for release in releases {
        let replies: Value =
            serde_json::from_slice(&fs::read(release.join("replies.json")).unwrap()).unwrap();
        let mut server = Instance::stopped(unpacked(&release).await).await;
        let backup = server.scratch.folder.path().join("backup").display().to_string();
        server.run(&["backup", &backup]).await;
        let mut moved = Instance::stopped(Scratch::new(Dialect::Sqlite).await).await;
        (moved.scratch, moved.token) =
            (Scratch::new(Dialect::Postgres).await, server.token.clone());
        moved.run(&["restore", &backup]).await;

        for server in [&mut server, &mut moved] {
            server.start(&["--role", "web"]).await;
            for (path, then) in replies.as_object().unwrap() {
                assert_holds(&server.get(path).await, then, path);
            }
        }
    }
}

#[tokio::test]
async fn a_newer_format_is_refused_untouched() {
    let server = Instance::stopped(Scratch::new(Dialect::Sqlite).await).await;
    let db = server.scratch.open().await;
    let newer = sql(
        "INSERT INTO _sqlx_migrations (version, description, success, checksum, execution_time)
                     VALUES (999999, 'from the future', TRUE, x'00', 0)",
    );
    newer.commit(&db).await.unwrap();
    db.close().await;
    let read = || fs::read(&server.scratch.url["sqlite:".len()..]).unwrap();
    let before = read();
    let refusal = server.serve().output().await.unwrap().stderr;
    assert!(String::from_utf8_lossy(&refusal).contains("written by a newer Cyberscape"));
    assert!(read() == before);
}
