//! Imports and the spool folder.

use std::io::Write;
use std::time::{Duration, SystemTime};

use futures::{StreamExt, stream};
use model::job::JobState;
use model::survey::ImportOptions;
use model::{Caller, Paging, Problem};
use net::testing::DnsServer;
use sqlx::{ConnectOptions, Connection};
use store::Db;
use survey::{Reporter, Spool, Spooled};

use crate::Bench;

store::on_both_databases!(
    a_log_that_comes_again_or_has_grown_counts_once,
    a_history_keeps_its_hits_when_dns_changes,
    an_import_is_private_until_published_and_can_be_undone,
    an_upload_becomes_a_job,
    the_spool_loads_waits_and_sets_aside,
);

fn log(days: std::ops::RangeInclusive<u8>) -> String {
    days.map(|day| format!("11.0.0.1 - - [{day:02}/May/2020:10:00:00 +0000] \"GET /\" 200 1\n"))
        .collect()
}

fn gzipped(text: &str) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(text.as_bytes()).unwrap();
    packer.finish().unwrap()
}

async fn a_log_that_comes_again_or_has_grown_counts_once(db: Db) {
    let dns = DnsServer::start().await;
    let bench = Bench::new(db, dns.resolver()).await;
    let first = bench.import(log(1..=3) + "oops\n").await;
    assert_eq!((first.addresses, first.names, first.skipped), (1, 0, 1));
    assert!(first.notes[0].starts_with("Line 4:"));
    for (file, hits) in [(log(1..=3).into(), 3), (gzipped(&log(1..=5)), 5), (log(1..=2).into(), 5)]
    {
        assert_eq!(bench.import(file).await.source, first.source);
        assert_eq!(bench.at("11.0.0.1").await.hits, hits);
    }
    assert!(bench.at("11.0.0.1").await.daily_hits.iter().map(|day| day.hits).eq([1; 5]));
    assert_ne!(bench.import(log(6..=7)).await.source, first.source);
    assert_eq!(bench.at("11.0.0.1").await.hits, 7);
}

async fn a_history_keeps_its_hits_when_dns_changes(db: Db) {
    let dns = DnsServer::start().await;
    let bench = Bench::new(db, dns.resolver()).await;
    let path = bench.folder.path().join("History");
    let options = sqlx::sqlite::SqliteConnectOptions::new().filename(&path).create_if_missing(true);
    let history = async |statement: &'static str| {
        let mut connection = options.connect().await.unwrap();
        sqlx::raw_sql(statement).execute(&mut connection).await.unwrap();
        connection.close().await.unwrap();
        std::fs::read(&path).unwrap()
    };
    let file = history(
        "CREATE TABLE urls (url, visit_count, last_visit_time); INSERT INTO urls VALUES
         ('https://a.example/1', 2, 13300000000000000), ('http://a.example/2', 3, 0), ('file:///x', 9, 0)",
    )
    .await;
    let offline = bench
        .import_with(&file, ImportOptions { no_resolve: true, ..ImportOptions::default() })
        .await;
    assert_eq!((offline.addresses, offline.names, dns.asked().len()), (0, 1, 0));

    dns.set("a.example", &["11.0.0.1", "11.0.0.2"]);
    bench.import(&file).await;
    assert_eq!((bench.at("11.0.0.1").await.hits, bench.at("11.0.0.2").await.hits), (5, 0));

    dns.set("a.example", &["11.0.0.3"]);
    bench.import(history("UPDATE urls SET visit_count = visit_count + 1").await).await;
    assert_eq!((bench.at("11.0.0.1").await.hits, bench.at("11.0.0.3").await.hits), (7, 0));
}

async fn an_import_is_private_until_published_and_can_be_undone(db: Db) {
    let dns = DnsServer::start().await;
    let bench = Bench::new(db, dns.resolver()).await;
    let hosts = "11.0.0.1 a.example\n10.0.0.1 nas.example\n";
    let source = bench.import(hosts).await.source;
    assert!(bench.seen_by(&Caller::Guest, "11.0.0.1").await.names.is_empty());
    bench.import_with(hosts, ImportOptions { commons: true, ..ImportOptions::default() }).await;
    assert_eq!(bench.seen_by(&Caller::Guest, "11.0.0.1").await.names, ["a.example"]);
    assert!(bench.seen_by(&Caller::Guest, "10.0.0.1").await.names.is_empty());

    let by_another = bench.survey.undo(&bench.member().await, source).await;
    assert!(matches!(by_another, Err(Problem::NotFound(_))));
    bench.survey.undo(&bench.owner, source).await.unwrap();
    assert!(bench.at("11.0.0.1").await.names.is_empty());
    assert!(bench.survey.sources(&bench.owner, Paging::first(9)).await.unwrap().items.is_empty());
}

async fn an_upload_becomes_a_job(db: Db) {
    let dns = DnsServer::start().await;
    let bench = Bench::new(db, dns.resolver()).await;
    let _worker = bench.work();
    let send = async |text: String, stated_bytes| {
        let parts: Vec<_> =
            text.as_bytes().chunks(70_000).map(|part| Ok(part.to_vec().into())).collect();
        bench
            .survey
            .start_import(
                &bench.owner,
                ImportOptions::default(),
                stated_bytes,
                stream::iter(parts).boxed(),
            )
            .await
    };
    let long = format!(
        "11.0.0.1 a.example\n{}11.0.0.2 b.example\n",
        format!("#{:999}\n", "").repeat(1500)
    );
    let done = bench.ended(send(long, 0).await.unwrap()).await;
    assert_eq!(done, (JobState::Done, "2 addresses and 2 names.".into()));
    let (state, note) = bench.ended(send("Dear reader".into(), 0).await.unwrap()).await;
    assert!(state == JobState::Failed && note.contains("hosts files"), "{note}");
    assert!(send(log(1..=1), 2 << 30).await.unwrap_err().to_string().contains("1 GiB"));
    assert_eq!(
        store::sql("SELECT COUNT(*) FROM upload_chunks").one::<u32>(&bench.db).await.unwrap(),
        0
    );
}

async fn the_spool_loads_waits_and_sets_aside(db: Db) {
    let dns = DnsServer::start().await;
    let bench = Bench::new(db, dns.resolver()).await;
    let drop_in = |name: &str, contents: &[u8]| {
        let file = std::fs::File::options().write(true).open(bench.write(name, contents)).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(10)).unwrap();
    };
    let spool = Spool {
        folder: bench.folder.path().into(),
        delete: false,
        options: ImportOptions::default(),
    };
    let read = async || {
        let outcomes = bench.survey.read_spool(&spool, &Reporter::default()).await.unwrap();
        let word = |(_, outcome)| match outcome {
            Spooled::Loaded(_) => "loaded",
            Spooled::Waiting => "waiting",
            Spooled::SetAside(_) => "aside",
        };
        outcomes.into_iter().map(word).collect::<Vec<_>>()
    };
    let packed = gzipped(&log(4..=9));
    drop_in("a.log", log(1..=3).as_bytes());
    drop_in("b.gz", &packed[..packed.len() - 12]);
    drop_in("c.txt", b"Dear reader\n");
    drop_in("d.part", b"11.0.0.9 d.example\n");
    assert_eq!(read().await, ["loaded", "waiting", "aside"]);
    assert_eq!(bench.at("11.0.0.1").await.hits, 3);
    let reason = std::fs::read_to_string(spool.folder.join("failed/c.txt.reason.txt")).unwrap();
    assert!(reason.contains("not known"));

    // As after a crash between loading a file and moving it.
    drop_in("a.log", log(1..=3).as_bytes());
    drop_in("b.gz", &packed);
    assert_eq!(read().await, ["loaded", "loaded"]);
    assert_eq!(bench.at("11.0.0.1").await.hits, 9);
    assert!(
        ["a.log", "a.log.2", "b.gz"].iter().all(|name| spool
            .folder
            .join("archive")
            .join(name)
            .exists())
    );
}
