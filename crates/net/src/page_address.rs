//! Reads a page address as people type or paste it.

use std::net::Ipv6Addr;

use url::{Host, ParseError, Url};

/// RFC 9110 asks servers to accept 8,000 octets; few take more.
pub const LONGEST_ADDRESS_BYTES: usize = 8000;

/// Suffixes that no public certificate can cover (RFC 6761, 6762 and 8375, and common use).
const LOCAL_SUFFIXES: [&str; 6] =
    [".localhost", ".local", ".lan", ".internal", ".home.arpa", ".test"];

/// Why some text is not a page address.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum AddressError {
    #[error("Type a page address, such as example.org/news.")]
    Empty,
    #[error("This address is longer than {LONGEST_ADDRESS_BYTES} bytes.")]
    TooLong,
    #[error("“{0}:” addresses are not supported. Use one that starts with http:// or https://.")]
    UnsupportedScheme(String),
    #[error("This address has no host name. It should look like example.org/news.")]
    NoHost,
    #[error("This is not a valid address: a host name cannot contain spaces.")]
    SpaceInHost,
    #[error("This is not a valid address: the port must be a number from 1 to 65535.")]
    Port,
    #[error("This is not a valid address: its IP address is malformed.")]
    IpAddress,
    #[error(
        "This is not a valid address: a host name is letters, digits and hyphens between dots."
    )]
    HostName,
}

/// Without a scheme, a public name gets `https`; an IP address, a local name or a port gets `http`.
pub fn parse_page_address(typed: &str) -> Result<Url, AddressError> {
    let text = typed.trim_matches(is_wrapping);
    if text.is_empty() {
        return Err(AddressError::Empty);
    }
    if text.len() > LONGEST_ADDRESS_BYTES {
        return Err(AddressError::TooLong);
    }
    if text.parse::<Ipv6Addr>().is_ok() {
        return parse(&format!("http://[{text}]"));
    }
    match scheme_of(text).map(str::to_ascii_lowercase) {
        Some(scheme) if scheme == "http" || scheme == "https" => parse(text),
        Some(scheme) => Err(AddressError::UnsupportedScheme(scheme)),
        None if text.starts_with('/') && !text.starts_with("//") => Err(AddressError::NoHost),
        None => {
            let secure = parse(&format!("https://{text}"))?;
            let plain = parse(&format!("http://{text}"))?;
            let names_https_port = matches!(plain.port(), Some(443 | 8443));
            let is_public_site =
                secure.port().is_none() && secure.domain().is_some_and(|name| !is_local_name(name));
            Ok(if names_https_port || is_public_site { secure } else { plain })
        }
    }
}

/// What comes along when an address is copied from a mail or a document.
fn is_wrapping(character: char) -> bool {
    character.is_whitespace() || "<>\"“”\u{200b}\u{200e}\u{feff}".contains(character)
}

/// Tells `mailto:x` from `localhost:8080` and `name:password@example.org`.
fn scheme_of(text: &str) -> Option<&str> {
    let (scheme, rest) = text.split_once(':')?;
    let well_formed = scheme.starts_with(|first: char| first.is_ascii_alphabetic())
        && scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-".contains(c));
    let has_port = rest.starts_with(|first: char| first.is_ascii_digit());
    let has_password = rest.contains('@') && !rest.starts_with('/') && scheme != "mailto";
    (well_formed && !has_port && !has_password && scheme != "localhost").then_some(scheme)
}

/// Whether a lower-case name means something only inside one machine or site.
pub fn is_local_name(name: &str) -> bool {
    !name.contains('.') || LOCAL_SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
}

fn parse(text: &str) -> Result<Url, AddressError> {
    let url = Url::parse(text).map_err(|error| match error {
        ParseError::EmptyHost => AddressError::NoHost,
        ParseError::InvalidPort => AddressError::Port,
        ParseError::InvalidIpv4Address | ParseError::InvalidIpv6Address => AddressError::IpAddress,
        _ if text.contains(' ') => AddressError::SpaceInHost,
        _ => AddressError::HostName,
    })?;
    match url.host() {
        _ if url.port() == Some(0) => Err(AddressError::Port),
        Some(Host::Domain(name)) if !is_host_name(name) => Err(AddressError::HostName),
        _ => Ok(url),
    }
}

/// Whether DNS can carry this ASCII name. The URL standard also admits `a..b` and `a,b`.
pub fn is_host_name(name: &str) -> bool {
    let is_label = |label: &str| {
        (1..=63).contains(&label.len())
            && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    };
    name.len() <= 254 && name.strip_suffix('.').unwrap_or(name).split('.').all(is_label)
}

/// The address that `host` spells out, with or without the brackets of a URL.
pub fn literal_address(host: &str) -> Option<std::net::IpAddr> {
    host.trim_matches(['[', ']']).parse().ok()
}
