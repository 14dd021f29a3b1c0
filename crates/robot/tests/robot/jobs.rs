//! Crawls as jobs, on both databases.

use accounts::Accounts;
use model::account::Role;
use model::id::JobId;
use model::job::{JobAction, JobState};
use model::peer::NewPeer;
use model::robot::{CrawlRequest, CrawlResults, SavedCrawl};
use model::{Caller, Paging, Problem};
use net::testing::Page;
use robot::{LinksWanted, Robot, SavedResults};
use store::testing::eventually;
use store::{Db, jobs, sql};
use tokio_util::sync::{CancellationToken, DropGuard};
use watch::Watches;
use world::World;

use crate::{Site, linking, paths};

store::on_both_databases!(
    a_paused_crawl_resumes_with_its_answer_and_repeats_nothing,
    a_scheduled_job_notifies_when_its_results_change,
    known_links_go_only_as_far_as_the_caller_may_see,
    a_peer_is_asked_instead_of_the_site,
);

struct Server {
    db: Db,
    robot: Robot,
    world: World,
    owner: Caller,
    _worker: DropGuard,
}

impl Server {
    async fn start(db: &Db, site: &Site) -> Self {
        let (accounts, world, fetcher) =
            (Accounts::new(db), World::new(db.clone(), site.dns.resolver()), site.dns.fetcher());
        let watches = Watches::new(db, &accounts, &world, &fetcher)
            .with_built_in(SavedResults::KIND, SavedResults(db.clone()));
        let (robot, shutdown) =
            (Robot::new(db, &world, &fetcher, &watches), CancellationToken::new());
        tokio::spawn(robot.clone().run(shutdown.clone()));
        let owner = Caller::Account(accounts.owner().await.unwrap());
        Self { db: db.clone(), robot, world, owner, _worker: shutdown.drop_guard() }
    }

    async fn someone(&self, name: &str, role: Role) -> Caller {
        Caller::Account(Accounts::new(&self.db).named(name, role).await.unwrap())
    }

    async fn when(&self, id: JobId, is_ready: impl Fn(&CrawlResults) -> bool) -> CrawlResults {
        let results =
            async || self.robot.results(&self.owner, id, Paging::default()).await.unwrap();
        eventually(async || {
            let results = results().await;
            assert_ne!(results.job.state, JobState::Failed, "{}", results.job.progress.note);
            is_ready(&results)
        })
        .await;
        results().await
    }

    async fn done(&self, id: JobId) -> CrawlResults {
        self.when(id, |results| results.job.state == JobState::Done).await
    }

    async fn count(&self, query: &'static str) -> u64 {
        sql(query).one(&self.db).await.unwrap()
    }
}

async fn a_paused_crawl_resumes_with_its_answer_and_repeats_nothing(db: Db) {
    let site = Site::with([
        ("/", linking(&["/a", "/b"])),
        ("/a", linking(&["/door", "http://other.test/"])),
        ("/b", linking(&[])),
        ("/door", linking(&[])),
    ])
    .await;
    let server = Server::start(&db, &site).await;
    let script =
        r#"fn follow(page, link) { link.text != "/door" || ask("Enter?") == "yes" }"#.into();
    let request = CrawlRequest { script, same_site: true, ..site.request(2) };
    let id = server.robot.start(&server.owner, request).await.unwrap().id;
    server.when(id, |results| results.questions == ["Enter?"] && results.total == 2).await;
    jobs::control(&db, &server.owner, id, JobAction::Pause).await.unwrap();
    drop(server);

    let server = Server::start(&db, &site).await;
    let (robot, owner, member) =
        (&server.robot, &server.owner, server.someone("member", Role::Member).await);
    assert!(matches!(robot.answer(&member, id, "Enter?", "no").await, Err(Problem::NotFound(_))));
    assert!(matches!(robot.rows(&member, id).await, Err(Problem::NotFound(_))));
    robot.answer(owner, id, "Enter?", "yes").await.unwrap();
    jobs::control(&db, owner, id, JobAction::Resume).await.unwrap();
    assert_eq!(paths(&server.done(id).await.items), ["/", "/b", "/a", "/door"]);
    // Only the page that was held for the answer is fetched again.
    assert_eq!(site.asked(), ["/", "/a", "/b", "/a", "/door"]);

    let building = server.world.address(owner.into(), "127.0.0.1".parse().unwrap()).await.unwrap();
    assert_eq!(building.links[0].host, "other.test");
    assert_eq!(server.count("SELECT COUNT(*) FROM observations").await, 1);
    assert_eq!(server.count("SELECT COUNT(*) FROM text_entries WHERE kind = 'crawled'").await, 2);
    robot.remove(owner, id).await.unwrap();
    assert_eq!(server.count("SELECT COUNT(*) FROM text_entries").await, 0);
}

async fn a_scheduled_job_notifies_when_its_results_change(db: Db) {
    let site = Site::with([("/", linking(&["/a"]))]).await;
    let server = Server::start(&db, &site).await;
    let request = CrawlRequest { query: "list links".into(), ..site.request(0) };
    let saved = SavedCrawl {
        name: "Links".into(),
        request,
        every_minutes: Some(60),
        notify: true,
        next_run_at: None,
    };
    server.robot.save(&server.owner, saved).await.unwrap();
    let versions = "SELECT COUNT(*) FROM watch_versions";
    for _ in 0..2 {
        server.done(server.robot.run_saved(&server.owner, "Links").await.unwrap().id).await;
        assert_eq!(server.count(versions).await, 1);
    }
    site.origin.set("/", linking(&["/a", "/new"]));
    sql("UPDATE saved_crawls SET next_run_at = 0").commit(&db).await.unwrap();
    let _second_worker = Server::start(&db, &site).await;
    eventually(async || server.count(versions).await == 2).await;
    assert_eq!(server.count("SELECT COUNT(*) FROM crawls").await, 3);
    server.robot.forget(&server.owner, "Links").await.unwrap();
    assert_eq!(server.count("SELECT COUNT(*) FROM watches").await, 0);
}

async fn known_links_go_only_as_far_as_the_caller_may_see(db: Db) {
    let site =
        Site::with([("/", linking(&["/a", "http://example.org/jazz"])), ("/a", linking(&["/b"]))])
            .await;
    let server = Server::start(&db, &site).await;
    let request = CrawlRequest { same_site: true, share: true, ..site.request(1) };
    server.done(server.robot.start(&server.owner, request).await.unwrap().id).await;
    let known = async |caller: &Caller, radius, filter: &str| {
        let wanted = LinksWanted {
            url: site.origin.url("/").into(),
            radius: Some(radius),
            filter: filter.into(),
        };
        let links = server.robot.known_links(caller, &wanted, Paging::default()).await;
        links.map(|links| {
            Vec::from_iter(links.items.iter().map(|l| crawl::address::split(&l.url).1)).join(" ")
        })
    };
    assert_eq!(known(&server.owner, 1, "").await.unwrap(), "/a /jazz");
    assert_eq!(known(&server.owner, 2, "not jazz").await.unwrap(), "/a /b");
    assert_eq!(known(&server.someone("member", Role::Member).await, 2, "").await.unwrap(), "");
    assert!(known(&Caller::Guest, 1, "").await.is_err());
    let peer = server.someone("peer", Role::Peer).await;
    assert_eq!(known(&peer, 2, "").await.unwrap(), "");
    // No test may fetch a public page, so these are only marked as such.
    sql("UPDATE crawl_pages SET is_public = TRUE").commit(&db).await.unwrap();
    assert_eq!(known(&peer, 2, "").await.unwrap(), "/jazz");
    sql("UPDATE crawls SET is_shared = FALSE").commit(&db).await.unwrap();
    assert_eq!(known(&peer, 2, "").await.unwrap(), "");
}

async fn a_peer_is_asked_instead_of_the_site(db: Db) {
    let list = r#"{"items":[{"url":"http://a.test/x","title":"X","depth":1},{"url":"javascript:x()","title":"","depth":1}],"next":null}"#;
    let site = Site::with([("/api/v1/robot/links", Page::new(200, list))]).await;
    let server = Server::start(&db, &site).await;
    let peer = serde_json::json!({ "name": "north", "url": site.origin.url("/"), "token": "t" });
    let peer: NewPeer = serde_json::from_value(peer).unwrap();
    peers::Peers::new(&db, &site.dns.fetcher()).add(&server.owner, peer).await.unwrap();
    let request = CrawlRequest { peer: Some("north".into()), ..site.request(2) };
    let results = server.done(server.robot.start(&server.owner, request).await.unwrap().id).await;
    assert_eq!(paths(&results.items), ["/x"]);
    assert!(matches!(&site.asked()[..], [only] if only.contains("radius=2")));
}
