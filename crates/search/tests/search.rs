//! One server's own sources, on both databases. Networks of servers are tested with real processes,
//! in the server's tests.

#![allow(clippy::unwrap_used)]

use accounts::Accounts;
use model::account::{Role, Secret};
use model::search::{OutsideTable, Question};
use model::watch::{BulkAction, Outcome, WatchDraft};
use model::{Caller, Problem};
use net::testing::{DnsServer, Origin, Page};
use peers::Peers;
use search::Search;
use store::testing::Scratch;
use store::{Db, Dialect, sql};
use watch::Watches;
use world::World;

store::on_both_databases!(
    words_find_pages_and_their_history_for_their_owner_alone,
    own_data_is_queried_as_documents,
    a_peer_sees_only_what_is_shared,
    a_saved_search_changes_with_its_answer,
);

struct Bench {
    search: Search,
    watches: Watches,
    origin: Origin,
    dns: DnsServer,
    callers: [Caller; 3],
}

impl Bench {
    async fn new(db: &Db) -> Self {
        let (dns, accounts) = (DnsServer::start().await, Accounts::new(db));
        let (world, fetcher) = (World::new(db.clone(), dns.resolver()), dns.fetcher());
        let watches = Watches::new(db, &accounts, &world, &fetcher);
        let search = Search::new(db, &fetcher, &Peers::new(db, &fetcher), &world, &watches);
        let callers = [
            accounts.owner().await,
            accounts.named("member", Role::Member).await,
            accounts.named("peer", Role::Peer).await,
        ];
        let watches = watches.with_built_in(search::SAVED_KIND, search.clone());
        Self {
            search,
            watches,
            origin: Origin::start().await,
            dns,
            callers: callers.map(|account| Caller::Account(account.unwrap())),
        }
    }

    async fn ask(&self, caller: &Caller, query: &str) -> Result<String, Problem> {
        Ok(self.search.ask(caller, &question(query)).await?.xml)
    }

    /// A watch of the owner's that has seen these texts.
    async fn watch(&self, texts: &[&str]) -> model::id::WatchId {
        self.dns.set("shop.test", &["127.0.0.1"]);
        let draft = WatchDraft {
            url: self.origin.url_on("shop.test", "/").into(),
            paused: true,
            ..WatchDraft::default()
        };
        let id = self.watches.create(&self.callers[0], draft).await.unwrap().summary.id;
        for text in texts {
            self.origin
                .set("/", Page::html(format!("<meta charset=utf-8><title>Shop</title><p>{text}")));
            self.watches.check_now(&self.callers[0], id).await.unwrap();
        }
        id
    }
}

fn question(query: &str) -> Question {
    Question { query: query.into(), ..Question::default() }
}

async fn words_find_pages_and_their_history_for_their_owner_alone(db: Db) {
    let bench = Bench::new(&db).await;
    let [owner, member, _] = &bench.callers;
    let id = bench.watch(&["Wool socks", "Trail shoes 東京都の店"]).await;
    let kinds = async |caller, words: &str| {
        let hits = bench
            .search
            .ask(caller, &Question { words: true, ..question(words) })
            .await
            .unwrap()
            .hits;
        let mut kinds = Vec::from_iter(
            hits.into_iter()
                .filter(|hit| hit.kind != "place" || hit.title == "shop.test")
                .map(|hit| hit.kind),
        );
        kinds.sort();
        kinds.join(" ")
    };
    for (words, expected) in [
        ("SHOES trail", "change watched"),
        ("\"shoes trail\"", ""),
        ("socks", "change"),
        ("京都", "change watched"),
        ("socks OR boots* NEAR(\" ' ;", ""),
    ] {
        assert_eq!(kinds(owner, words).await, expected, "{words}");
    }
    assert!(kinds(owner, "shop.test").await.contains("place"));
    assert_eq!([kinds(member, "shoes").await, kinds(member, "shop.test").await], ["", ""]);
    bench.watches.apply_to_one(owner, id, BulkAction::Remove).await.unwrap();
    assert_eq!(kinds(owner, "shoes").await, "");
}

async fn own_data_is_queried_as_documents(db: Db) {
    let bench = Bench::new(&db).await;
    let [owner, member, _] = &bench.callers;
    bench.watch(&["Trail shoes"]).await;
    for (query, expected) in [
        (r#"<host><address>127.0.0.1</><name>$n</></> IN "world" CONSTRUCT $n"#, "shop.test"),
        (r#"<host><address>$a</><name>shop.test</></> IN "world.xml" CONSTRUCT $a"#, "127.0.0.1"),
        (r#"<host><name>$n</></> IN "world", $n CONTAINS "OP.T" CONSTRUCT $n"#, "shop.test"),
        (
            r#"<page><url>$u</><text>$x</></> IN "pages", <watch><url>$u</><title>$t</></> IN "watches", $x CONTAINS "shoes" CONSTRUCT $t"#,
            "Shop",
        ),
    ] {
        assert_eq!(
            bench.ask(owner, query).await.unwrap(),
            format!("<results>{expected}</results>"),
            "{query}"
        );
        assert_eq!(bench.ask(member, query).await.unwrap(), "<results/>", "{query}");
    }
    let unknown =
        bench.ask(owner, r#"<a/> IN "/etc/hosts" CONSTRUCT x"#).await.unwrap_err().to_string();
    assert!(unknown.ends_with("The known names are: pages, watches, world."), "{unknown}");
}

async fn a_peer_sees_only_what_is_shared(db: Db) {
    let bench = Bench::new(&db).await;
    let [owner, member, peer] = &bench.callers;
    bench.watch(&["Trail shoes"]).await;
    bench.search.register_file(owner, "list", "<a>owner's</a>", false).await.unwrap();
    bench.search.register_file(member, "list", "<a>member's</a>", false).await.unwrap();
    assert_eq!(
        bench.search.register_file(member, "open", "<a/>", true).await.unwrap_err().http_status(),
        403
    );
    let mut qid = 0;
    let mut as_peer = async |method: &str, query: &str| {
        qid += 1;
        let request = format!(
            "<request method='{method}'><parameter><SysPara><qid>{qid}</qid></SysPara></parameter><parameter><string><![CDATA[{query}]]></string></parameter></request>"
        );
        let response = bench.search.answer_peer(peer, request.as_bytes()).await.unwrap();
        response.split("</sources>").nth(1).unwrap().replace("</response>", "")
    };
    let (list, hosts) =
        (r#"<a>$a</> IN "list" CONSTRUCT $a"#, r#"<host>$h</> IN "world" CONSTRUCT $h"#);
    assert_eq!(as_peer("query", list).await, "<results/>");
    for name in ["list", "world"] {
        bench.search.share_source(owner, name, true).await.unwrap();
    }
    assert!(bench.search.share_source(owner, "watches", true).await.is_err());
    assert_eq!(as_peer("query", list).await, "<results>owner's</results>");
    assert_eq!(as_peer("query", hosts).await, "<results/>");
    assert!(!as_peer("search", "trail shoes").await.contains("Shop"));
    assert_eq!(bench.ask(member, list).await.unwrap(), "<results>member's</results>");
    assert!(
        bench.ask(peer, list).await.is_err()
            && bench.search.answer_peer(member, b"").await.is_err()
    );
}

async fn a_saved_search_changes_with_its_answer(db: Db) {
    let bench = Bench::new(&db).await;
    let owner = &bench.callers[0];
    let register = async |csv: &'static str| {
        bench.search.register_file(owner, "stock", csv, false).await.unwrap()
    };
    register("item,count\nboots,3\nsocks,0").await;
    let saved = search::saved_watch(&question(
        r#"<row><item>$i</><count>$c</></> IN "stock", $c > 0 CONSTRUCT <have>$i</>"#,
    ));
    let id = bench.watches.create(owner, saved).await.unwrap().summary.id;
    let check = async || bench.watches.check_now(owner, id).await.unwrap();
    assert_eq!(check().await, Outcome::Baseline);
    register("item,count\nboots,2\nsocks,0").await;
    assert_eq!(check().await, Outcome::Unchanged);
    register("item,count\nboots,2\nsocks,9").await;
    assert!(
        matches!(check().await, Outcome::Changed { excerpt, .. } if excerpt.to_string() == "+ <have>socks</have>\n")
    );

    bench.watch(&["Boots are in."]).await;
    let pages = question(r#"WHERE <page><text>$t</></> IN "pages" CONSTRUCT <t>$t</>"#);
    for asked in [pages, Question { words: true, ..question("boots") }] {
        let id = bench.watches.create(owner, search::saved_watch(&asked)).await.unwrap().summary.id;
        for outcome in [Outcome::Baseline, Outcome::Unchanged] {
            assert_eq!(
                bench.watches.check_now(owner, id).await.unwrap(),
                outcome,
                "it finds itself"
            );
        }
    }
}

#[tokio::test]
async fn files_of_each_kind_give_the_same_rows() {
    let utf16 = |text: &str| {
        Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes))
    };
    let query = question(r#"<$*><unit_price>$p</><name>$n</></> IN "f" CONSTRUCT $n = $p ;"#);
    for file in [
        b"<?xml version='1.0' encoding='ISO-8859-1'?><a><name>Caf\xe9</name><unit_price>9007199254740993</unit_price></a>".to_vec(),
        r#"{"rows": [{"name": "Caf\u00e9", "unit price": 9007199254740993, "tags": [[1], null]}]}"#.into(),
        "{\"name\": \"Café\", \"unit price\": 9007199254740993}\n{}\n".into(),
        "name,unit price\nCafé,9007199254740993".into(),
        utf16("Stock, today\r\n\r\nname;unit price;\r\n\"Café\";9007199254740993;\r\n;;\r\n"),
    ] {
        let answer = search::answer_from_files(&query, vec![("f".into(), file)]).await.unwrap();
        assert_eq!(answer.xml, "<results>Café=9007199254740993;</results>");
    }
    for (file, cause) in [
        ("<a><b></a>", "column 7"),
        ("{\"a\": }", "column 7"),
        ("a,b\n1,2\n1,2,3", "line 3"),
        (&"[".repeat(99), "JSON"),
    ] {
        let refusal = search::answer_from_files(&query, vec![("f".into(), file.into())])
            .await
            .unwrap_err()
            .to_string();
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[tokio::test]
async fn an_outside_table_is_narrowed_in_sql_and_is_never_the_instances_own() {
    for dialect in [Dialect::Sqlite, Dialect::Postgres] {
        let (own, outside) = (Scratch::new(dialect).await, Scratch::new(dialect).await);
        let (bench, db) = (Bench::new(&own.open().await).await, outside.open().await);
        for statement in [
            "ALTER TABLE credentials RENAME TO not_ours",
            "CREATE TABLE \"my items\" AS WITH RECURSIVE n (id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n WHERE id < 200001)
             SELECT CAST(id AS INTEGER) AS id, 'item ' || id AS \"the name\" FROM n",
            "UPDATE \"my items\" SET \"the name\" = ' O''Brien   50% ' WHERE id = 7",
        ] {
            sql(statement).commit(&db).await.unwrap();
        }
        let [owner, member, _] = &bench.callers;
        let table = |scratch: &Scratch, name: &str| OutsideTable {
            database_url: Secret(scratch.url.clone()),
            table: name.into(),
        };
        let register =
            async |caller, table| bench.search.register_table(caller, "items", table, false).await;
        assert_eq!(
            register(member, table(&outside, "my items")).await.unwrap_err().http_status(),
            403
        );
        assert!(
            register(owner, table(&own, "accounts"))
                .await
                .unwrap_err()
                .to_string()
                .contains("Cyberscape database")
        );
        assert_eq!(
            register(owner, table(&outside, "x\"; --")).await.unwrap_err().field(),
            Some("table")
        );
        register(owner, table(&outside, "my items")).await.unwrap();

        let ask = async |test: &str| {
            bench
                .ask(
                    owner,
                    &format!(
                        r#"<row><id>$i</><the_name>$n</></> IN "items", {test} CONSTRUCT $i ;"#
                    ),
                )
                .await
        };
        for (test, expected) in [
            ("$i > 199999", "200000;200001;"),
            ("$i IN {3, 007}", "3;7;"),
            ("$n = \"O'Brien 50%\"", "7;"),
            ("$n CONTAINS \"M 12345\", $i < 99999", "12345;"),
        ] {
            assert_eq!(
                ask(test).await.unwrap(),
                format!("<results>{expected}</results>"),
                "{test}"
            );
        }
        assert!(
            ask("NOT $i > 1").await.unwrap_err().to_string().contains("more than 200000 records")
        );
    }
}

#[tokio::test]
async fn a_table_keeps_its_heading_and_all_its_rows() {
    for (csv, rows) in [
        ("price,note\n5\n7\n", "<r>5</r><r>7</r>"),
        (",price\n0,5\n1,7\n", "<r>5</r><r>7</r>"),
        ("price\n5\n6 | 7\n8,50\n", "<r>5</r><r>6 | 7</r><r>8,50</r>"),
        ("Stock\n\nitem;price\nkettle;5,50\n", "<r>5,50</r>"),
    ] {
        let asked = question(r#"WHERE <row><price>$p</></> IN "stock" CONSTRUCT <r>$p</>"#);
        let answer =
            search::answer_from_files(&asked, vec![("stock".into(), csv.into())]).await.unwrap();
        assert!(answer.xml.contains(rows), "{csv}: {}", answer.xml);
    }
}
