//! The server's side of the app: the services, and how a server function reaches them.

mod document;
mod identity;
mod marks;
mod status;
mod subjects;

use std::net::SocketAddr;
use std::sync::Arc;

use accounts::Accounts;
use callbacks::Callbacks;
use channels::Channels;
pub use document::document;
use futures::future::BoxFuture;
pub use identity::bearer_token;
use leptos::prelude::expect_context;
use model::{Caller, Problem, Timestamp};
use net::{Fetcher, Resolver};
use store::Db;
use survey::{NameAddresses, RangeHosts, Survey};
use url::Url;
use watch::Watches;
use world::World;

/// Every service, for server functions, REST handlers and commands alike. Cheap to clone.
#[derive(Clone)]
pub struct Services(Arc<Wired>);

impl std::ops::Deref for Services {
    type Target = Wired;

    fn deref(&self) -> &Wired {
        &self.0
    }
}

pub struct Wired {
    pub site: Site,
    pub started_at: Timestamp,
    pub db: Db,
    pub fetcher: Fetcher,
    pub accounts: Accounts,
    pub world: World,
    pub city: city::City,
    pub survey: Survey,
    pub robot: robot::Robot,
    pub watches: Watches,
    pub callbacks: Callbacks,
    pub channels: Channels,
    pub chat: chat::Chat,
    pub notes: notes::Notes,
    pub peers: peers::Peers,
    pub search: search::Search,
}

impl Services {
    pub fn new(db: &Db, resolver: Resolver, site: Site) -> Self {
        let fetcher = Fetcher::new(resolver.clone());
        let accounts = Accounts::new(db);
        let world = World::new(db.clone(), resolver.clone());
        let survey = Survey::new(db, &accounts, &world, &resolver);
        let watches = Watches::new(db, &accounts, &world, &fetcher)
            .with_built_in(robot::SavedResults::KIND, robot::SavedResults(db.clone()))
            .with_built_in("name", NameAddresses(survey.clone()))
            .with_built_in("range", RangeHosts(survey.clone()));
        let peers = peers::Peers::new(db, &fetcher);
        let notes = notes::Notes::new(db, &peers, &fetcher);
        let search = search::Search::new(db, &fetcher, &peers, &world, &watches)
            .with_document(notes.clone());
        let watches = watches.with_built_in(search::SAVED_KIND, search.clone());
        let watches = watches.with_built_in("note", notes.clone());
        let callbacks = Callbacks::new(db, &accounts, &watches, fetcher.guard());
        let channels = Channels::new(db, &accounts, &fetcher, subjects::of(&watches));
        let city = city::City::new(db, &world);
        Self(Arc::new(Wired {
            robot: robot::Robot::new(db, &world, &fetcher, &watches),
            survey,
            city,
            chat: chat::Chat::new(db, &accounts),
            notes,
            peers,
            search,
            site,
            started_at: Timestamp::now(),
            db: db.clone(),
            callbacks,
            fetcher,
            accounts,
            world,
            watches,
            channels,
        }))
    }
}

/// How this server is reached.
#[derive(Clone)]
pub struct Site {
    pub listen: SocketAddr,
    pub public_url: Option<Url>,
}

impl Site {
    /// Whether a link to this server opens on this machine and nowhere else.
    pub fn is_local_only(&self) -> bool {
        self.public_url.is_none() && self.listen.ip().is_loopback()
    }

    /// The start of an absolute link, without a final slash.
    pub fn address(&self) -> String {
        match &self.public_url {
            Some(url) => url.origin().ascii_serialization(),
            None if self.listen.ip().is_unspecified() => {
                format!("http://localhost:{}", self.listen.port())
            }
            None => format!("http://{}", self.listen),
        }
    }
}

/// The first line of a server function.
#[inline(never)]
pub fn visit() -> BoxFuture<'static, Result<(Services, Caller), Problem>> {
    let (services, request) = request();
    Box::pin(async move {
        let caller = services.identify(&request.headers).await?;
        Ok((services, caller))
    })
}

/// For the few server functions that need more of the request than who made it.
pub fn request() -> (Services, http::request::Parts) {
    (expect_context(), expect_context())
}
