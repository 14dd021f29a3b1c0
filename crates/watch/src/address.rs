//! The address of a watched page, and what follows from it.

use model::Problem;
use model::settings::RequestSettings;
use net::BasicAuth;
use url::Url;

use crate::{built_in, sample};

/// A name and password in the address move to `request`, so that the address is safe to show.
pub(crate) fn parse(typed: &str, request: &mut RequestSettings) -> Result<Url, Problem> {
    if typed.len() > net::LONGEST_ADDRESS_BYTES {
        return Err(Problem::invalid("url", net::AddressError::TooLong));
    }
    if let Some(built_in) = Url::parse(typed).ok().filter(built_in::is_built_in) {
        return Ok(built_in);
    }
    let mut url = net::parse_page_address(typed).map_err(|error| Problem::invalid("url", error))?;
    if let Some(BasicAuth { user, password }) = BasicAuth::take_from(&mut url) {
        (request.username, request.password) = (Some(user), Some(password));
    }
    Ok(url)
}

pub(crate) fn stored(text: &str) -> store::Result<Url> {
    Url::parse(text).map_err(|error| store::Error::Corrupt(error.to_string()))
}

pub(crate) fn host(url: &Url) -> &str {
    url.host_str()
        .unwrap_or_else(|| if sample::is_sample(url) { sample::HOST } else { built_in::HOST })
}

pub(crate) fn authority(url: &Url) -> String {
    format!("{}:{}", host(url), url.port_or_known_default().unwrap_or_default())
}

/// What a watch is called: its own title, or else the page's, or else its address.
pub(crate) fn title(own: Option<String>, of_page: Option<String>, url: &str) -> String {
    let bare =
        || url.split_once("://").map_or(url, |(_, rest)| rest).trim_end_matches('/').to_owned();
    own.or(of_page).unwrap_or_else(bare)
}

pub(crate) fn search_text(own: Option<&str>, of_page: Option<&str>, url: &str) -> String {
    [own.unwrap_or_default(), of_page.unwrap_or_default(), url].join("\n").to_lowercase()
}
