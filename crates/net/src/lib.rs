//! Everything that leaves this machine: the resolver, the outbound guard and the one HTTP fetcher.

mod fetch;
mod guard;
mod page_address;
mod reach;
mod resolver;
#[cfg(feature = "testing")]
pub mod testing;

pub use fetch::{
    BasicAuth, CookieJar, FetchError, Fetcher, Limits, Proxy, Reply, Request, Validators,
};
pub use guard::{Clearance, DialError, Guard};
pub use http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, header};
pub use page_address::{
    AddressError, LONGEST_ADDRESS_BYTES, is_host_name, is_local_name, literal_address,
    parse_page_address,
};
pub use reach::{Reach, Refusal};
pub use resolver::{LookupError, Resolver};
pub use url::Url;
