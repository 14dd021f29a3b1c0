//! The resolver, the outbound guard and the one HTTP fetcher.
