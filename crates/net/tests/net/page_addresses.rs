//! Addresses as people type them.

use net::{AddressError, parse_page_address};

#[test]
fn typed_addresses_are_completed() {
    for (typed, expected) in [
        ("example.org", "https://example.org/"),
        ("  Example.ORG/a b?q=1 \n", "https://example.org/a%20b?q=1"),
        ("<http://example.org/>", "http://example.org/"),
        ("HTTP://example.org", "http://example.org/"),
        ("//example.org/x", "https://example.org/x"),
        ("example.org/?next=http://other.test", "https://example.org/?next=http://other.test"),
        ("example.org:8080", "http://example.org:8080/"),
        ("example.org:80", "http://example.org/"),
        ("nas.lan:443", "https://nas.lan/"),
        ("localhost:8080/x", "http://localhost:8080/x"),
        ("printer.local", "http://printer.local/"),
        ("192.0.2.1/status", "http://192.0.2.1/status"),
        ("2001:db8::1", "http://[2001:db8::1]/"),
        ("[::1]:81", "http://[::1]:81/"),
        ("bücher.example/ü", "https://xn--bcher-kva.example/%C3%BC"),
        ("name:secret@example.org", "https://name:secret@example.org/"),
    ] {
        assert_eq!(parse_page_address(typed).map(String::from).as_deref(), Ok(expected), "{typed}");
    }
}

#[test]
fn each_mistake_is_named() {
    let unsupported = |scheme: &str| AddressError::UnsupportedScheme(scheme.into());
    for (typed, expected) in [
        (" ", AddressError::Empty),
        ("ftp://example.org", unsupported("ftp")),
        ("file:///notes.txt", unsupported("file")),
        ("javascript:void(0)", unsupported("javascript")),
        ("mailto:name@example.org", unsupported("mailto")),
        ("http://", AddressError::NoHost),
        ("/news", AddressError::NoHost),
        ("not an address", AddressError::SpaceInHost),
        ("example.org:99999", AddressError::Port),
        ("localhost:http", AddressError::Port),
        ("300.1.1.1", AddressError::IpAddress),
        ("example..org", AddressError::HostName),
        ("example,org", AddressError::HostName),
        (&"a".repeat(8001), AddressError::TooLong),
    ] {
        assert_eq!(parse_page_address(typed), Err(expected), "{typed}");
    }
}
