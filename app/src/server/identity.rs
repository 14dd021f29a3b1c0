//! Finds who made a request, from its token or its cookie.

use accounts::Proof;
use cookie::time::Duration;
use cookie::{Cookie, SameSite};
use http::header::{AUTHORIZATION, COOKIE};
use http::{HeaderMap, HeaderValue};
use model::account::Secret;
use model::{Caller, Problem, Timestamp};

use super::Services;
use crate::Viewer;

const COOKIE_PREFIX: &str = "cyberscape_";
/// The longest that browsers allow. The server ends an unused session sooner.
const COOKIE_LIFETIME: Duration = Duration::days(400);

pub fn bearer_token(headers: &HeaderMap) -> Option<Secret> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| Secret(token.trim().into()))
}

impl Services {
    /// A bad token is an error, since a program should hear of it. A stale cookie is a guest.
    pub async fn identify(&self, headers: &HeaderMap) -> Result<Caller, Problem> {
        let Some(proof) = self.proof(headers).await? else { return Ok(Caller::Guest) };
        match (self.accounts.authenticate(&proof).await?, proof) {
            (Some(account), _) => Ok(Caller::Account(account)),
            (None, Proof::Session(_)) => Ok(Caller::Guest),
            (None, Proof::Token(_)) => {
                Err(Problem::Unauthenticated("This token is unknown or was revoked.".into()))
            }
        }
    }

    pub async fn proof(&self, headers: &HeaderMap) -> Result<Option<Proof>, Problem> {
        match bearer_token(headers) {
            Some(token) => Ok(Some(Proof::Token(token))),
            None => Ok(self.session(headers).await?.map(Proof::Session)),
        }
    }

    pub async fn viewer(&self, headers: &HeaderMap) -> Viewer {
        let mut viewer = Viewer {
            account: None,
            outage: None,
            last_event: None,
            rendered_at: Timestamp::now(),
            look: Default::default(),
        };
        let read = async {
            viewer.last_event = Some(store::events::latest_seq(&self.db).await?);
            viewer.account = self.identify(headers).await?.person().ok().cloned();
            viewer.look = self.city.look().await?.into();
            Ok(())
        };
        viewer.outage = read.await.err();
        viewer
    }

    pub async fn session(&self, headers: &HeaderMap) -> Result<Option<Secret>, Problem> {
        // Bytes, because other programs on this host may have set cookies that are not ASCII.
        let lines =
            headers.get_all(COOKIE).iter().map(|line| String::from_utf8_lossy(line.as_bytes()));
        let cookies: Vec<Cookie> = lines.flat_map(Cookie::split_parse).flatten().collect();
        for cookie in cookies {
            if let Some(instance) = cookie.name().strip_prefix(COOKIE_PREFIX)
                && instance == self.accounts.instance_id().await?
            {
                return Ok(Some(Secret(cookie.value().into())));
            }
        }
        Ok(None)
    }

    /// The `Set-Cookie` value that signs a browser in, or with no session, out.
    pub async fn session_cookie(&self, session: Option<&Secret>) -> Result<HeaderValue, Problem> {
        let name = format!("{COOKIE_PREFIX}{}", self.accounts.instance_id().await?);
        let is_https = self.site.public_url.as_ref().is_some_and(|url| url.scheme() == "https");
        let cookie = Cookie::build((name, session.map_or("", |session| &session.0)))
            .path("/")
            .http_only(true)
            .same_site(SameSite::Lax)
            .secure(is_https)
            .max_age(if session.is_some() { COOKIE_LIFETIME } else { Duration::ZERO });
        cookie
            .to_string()
            .parse()
            .map_err(|_| Problem::Internal("The cookie could not be made.".into()))
    }
}
