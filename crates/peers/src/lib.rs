//! This server's name and key, and the other servers that it calls. Those that call this one are
//! accounts with the role of peer.

mod identity;

use std::sync::{Arc, LazyLock};

use base64::prelude::{BASE64_STANDARD, Engine};
use hyper_util::client::proxy::matcher::Matcher;
pub use identity::Identity;
use model::id::PeerId;
use model::peer::{NewPeer, PeerSummary};
use model::{Caller, Problem};
use net::{Fetcher, HeaderValue, Proxy, Reach, Reply, Request, Url, header};
use store::{Db, sql};
use tokio::sync::OnceCell;

const NAME_LIMIT_CHARS: usize = 64;

#[derive(Clone)]
pub struct Peers {
    db: Db,
    fetcher: Fetcher,
    identity: Arc<OnceCell<Identity>>,
}

/// A peer, with what it takes to call it.
#[derive(Clone)]
pub struct Peer {
    pub summary: PeerSummary,
    token: String,
    proxy: Option<String>,
}

impl Peer {
    /// A `GET` of `path` with the peer's token, through its proxy or the environment's.
    pub fn request(&self, path: &str) -> Result<Request, Problem> {
        let url = Url::parse(&self.summary.url)
            .and_then(|site| site.join(path))
            .map_err(|error| Problem::invalid("url", error))?;
        let proxy = self.proxy.clone().or_else(|| proxy_from_environment(&url));
        let mut request = Request::get(url, Reach::Owner);
        request.proxy = proxy
            .map(|proxy| Proxy::parse(&proxy, Reach::Owner))
            .transpose()
            .map_err(|error| Problem::invalid("proxy", error))?;
        let bearer = HeaderValue::try_from(format!("Bearer {}", self.token));
        request.headers.insert(
            header::AUTHORIZATION,
            bearer.map_err(|_| {
                Problem::invalid("token", "A token is one line of letters and digits.")
            })?,
        );
        request.follow_redirects = false;
        Ok(request)
    }
}

fn proxy_from_environment(url: &Url) -> Option<String> {
    static RULES: LazyLock<Matcher> = LazyLock::new(Matcher::from_env);
    let found = RULES.intercept(&url.as_str().parse().ok()?)?;
    let mut proxy = Url::parse(&found.uri().to_string()).ok()?;
    // The matcher takes the name and password out of the address.
    let basic = found.basic_auth().and_then(|value| value.to_str().ok()?.strip_prefix("Basic "));
    let basic = basic.and_then(|basic| String::from_utf8(BASE64_STANDARD.decode(basic).ok()?).ok());
    if let Some((user, password)) =
        basic.as_deref().and_then(|basic| basic.split_once(':')).or(found.raw_auth())
    {
        let escaped = |text: &str| text.replace('%', "%25");
        proxy.set_username(&escaped(user)).ok()?;
        proxy.set_password(Some(&escaped(password))).ok()?;
    }
    Some(proxy.into())
}

/// Sends a [`Peer::request`]. Whatever goes wrong, it is the peer that is unavailable.
pub async fn call(fetcher: &Fetcher, request: &Request) -> Result<Reply, Problem> {
    let reply =
        fetcher.fetch(request).await.map_err(|error| Problem::Unavailable(error.to_string()))?;
    if reply.status.is_success() {
        return Ok(reply);
    }
    let problem: serde_json::Value = serde_json::from_slice(&reply.body).unwrap_or_default();
    let detail = problem["detail"].as_str().unwrap_or_default().replace(char::is_control, " ");
    Err(Problem::Unavailable(format!("It answered {}. {detail:.300}", reply.status)))
}

impl Peers {
    pub fn new(db: &Db, fetcher: &Fetcher) -> Self {
        Self { db: db.clone(), fetcher: fetcher.clone(), identity: Arc::default() }
    }

    /// The peer need not be up.
    pub async fn add(&self, caller: &Caller, new: NewPeer) -> Result<PeerSummary, Problem> {
        caller.owner()?;
        let name = new.name.trim();
        if !(1..=NAME_LIMIT_CHARS).contains(&name.chars().count()) {
            return Err(Problem::invalid(
                "name",
                format!("A name is 1 to {NAME_LIMIT_CHARS} characters."),
            ));
        }
        if new.token.0.trim().is_empty() {
            return Err(Problem::invalid(
                "token",
                "Run `cyberscape token --peer NAME` on that server to get one.",
            ));
        }
        let url =
            net::parse_page_address(&new.url).map_err(|error| Problem::invalid("url", error))?;
        let cleared = self
            .fetcher
            .guard()
            .preflight(&url, &Reach::Owner, std::time::Duration::from_secs(1))
            .await;
        cleared.map_err(|refusal| Problem::invalid("url", refusal))?;
        let summary = PeerSummary {
            id: PeerId(0),
            name: name.into(),
            url: url.origin().ascii_serialization(),
            sync_notes: new.sync_notes,
        };
        let proxy = new.proxy.map(|proxy| proxy.0).filter(|proxy| !proxy.trim().is_empty());
        let Peer { summary, token, proxy } = {
            let peer = Peer { summary, token: new.token.0.trim().into(), proxy };
            peer.request("/").map(|_| peer)?
        };

        let mut tx = self.db.begin().await?;
        let insert = sql(
            "INSERT INTO peers (name, url, token, proxy, sync_notes) VALUES $rows ON CONFLICT DO NOTHING RETURNING id",
        );
        let id = insert
            .rows([(name, &summary.url, token, proxy, summary.sync_notes)])
            .optional(&mut tx)
            .await?;
        let id =
            id.ok_or_else(|| Problem::Conflict("There is a peer of that name already.".into()))?;
        tx.wake();
        tx.commit().await?;
        Ok(PeerSummary { id, ..summary })
    }

    pub async fn list(&self, caller: &Caller) -> Result<Vec<PeerSummary>, Problem> {
        caller.owner()?;
        Ok(self.all().await?.into_iter().map(|peer| peer.summary).collect())
    }

    pub async fn set_sync_notes(
        &self,
        caller: &Caller,
        id: PeerId,
        on: bool,
    ) -> Result<(), Problem> {
        self.change(caller, sql("UPDATE peers SET sync_notes = $2 WHERE id = $1").bind(id).bind(on))
            .await
    }

    pub async fn remove(&self, caller: &Caller, id: PeerId) -> Result<(), Problem> {
        self.change(caller, sql("DELETE FROM peers WHERE id = $1").bind(id)).await
    }

    /// For services, in the order in which they were added.
    pub async fn all(&self) -> store::Result<Vec<Peer>> {
        let rows = sql("SELECT id, name, url, sync_notes, token, proxy FROM peers ORDER BY id")
            .all(&self.db)
            .await?;
        let peer = |(id, name, url, sync_notes, token, proxy)| Peer {
            summary: PeerSummary { id, name, url, sync_notes },
            token,
            proxy,
        };
        Ok(rows.into_iter().map(peer).collect())
    }

    async fn change(&self, caller: &Caller, query: store::Query) -> Result<(), Problem> {
        caller.owner()?;
        let mut tx = self.db.begin().await?;
        if query.execute(&mut tx).await? == 0 {
            return Err(Problem::not_found("peer"));
        }
        tx.wake();
        Ok(tx.commit().await?)
    }
}
