//! Takes a reverse proxy's word for where a visitor is, so that limits and bans fall on each alone.

use std::net::{IpAddr, SocketAddr};

use axum::extract::{ConnectInfo, Request};
use axum::http::HeaderMap;

pub async fn believe(mut request: Request) -> Request {
    if let Some(address) = visitor(request.headers()) {
        request.extensions_mut().insert(ConnectInfo(SocketAddr::new(address, 0)));
    }
    request
}

/// The proxy adds the last address. Those before it are the visitor's own claim.
fn visitor(headers: &HeaderMap) -> Option<IpAddr> {
    let last_header = headers.get_all("x-forwarded-for").iter().next_back()?;
    last_header.to_str().ok()?.rsplit(',').next()?.trim().parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_last_address_counts() {
        let mut headers = HeaderMap::new();
        assert_eq!(visitor(&headers), None);
        for value in ["192.0.2.1", "192.0.2.2, 2001:db8::3"] {
            headers.append("x-forwarded-for", value.parse().unwrap());
        }
        assert_eq!(visitor(&headers), "2001:db8::3".parse().ok());
    }
}
