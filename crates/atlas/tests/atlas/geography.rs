//! Prefixes, the curve, and the classes of addresses.

use std::net::Ipv4Addr;

use atlas::{
    AddressClass::*,
    Prefix, classify,
    hilbert::{Lot, address_at, area_of, lot_of},
    special,
};
use proptest::prelude::*;

proptest! {
    #[test]
    fn neighbouring_addresses_are_neighbouring_lots(bits in 0..u32::MAX, shift in 0..32u32) {
        // Trailing ones put the step on the border between large squares.
        let bits = (bits | ((1 << shift) - 1)).min(u32::MAX - 1);
        let (here, next) = (lot_of(bits.into()), lot_of((bits + 1).into()));
        prop_assert_eq!(address_at(here), Ipv4Addr::from(bits));
        prop_assert_eq!(here.x.abs_diff(next.x) + here.y.abs_diff(next.y), 1);
    }

    #[test]
    fn a_prefix_fills_its_area(bits: u32, length in 0..=32u8, x: u32, y: u32) {
        let prefix = Prefix::containing(bits.into(), length);
        let area = area_of(prefix);
        prop_assert_eq!(u64::from(area.width) * u64::from(area.height), prefix.size());
        let lot = Lot { x: (area.x + x % area.width) as u16, y: (area.y + y % area.height) as u16 };
        prop_assert!(prefix.contains(address_at(lot)));
    }

    #[test]
    fn spanning_prefixes_join_up(a: u32, b: u32) {
        let mut next = u64::from(a.min(b));
        for prefix in Prefix::spanning(a.min(b), a.max(b)) {
            prop_assert_eq!(Prefix::new((next as u32).into(), prefix.length()), Ok(prefix));
            next += prefix.size();
        }
        prop_assert_eq!(next, u64::from(a.max(b)) + 1);
    }
}

#[test]
fn the_curve_runs_from_north_west_to_north_east() {
    assert_eq!(lot_of(Ipv4Addr::UNSPECIFIED), Lot { x: 0, y: 0 });
    assert_eq!(lot_of(Ipv4Addr::BROADCAST), Lot { x: u16::MAX, y: 0 });
    assert_eq!(Prefix::spanning(0, u32::MAX).collect::<Vec<_>>(), [Prefix::ALL]);
}

#[test]
fn special_ranges_are_in_order_and_apart() {
    assert!(special::RANGES.is_sorted_by(|a, b| a.prefix.last() < b.prefix.first()));
}

#[test]
fn addresses_are_classed_by_where_they_lead() {
    let table = [
        (Public, "9.255.255.255 11.0.0.0 100.128.0.0 172.32.0.0 223.255.255.255 2606:4700::1"),
        (Public, "::ffff:1.1.1.1 64:ff9b::101:101 2002:101:101::"),
        (Private, "10.0.0.0 100.64.0.0 172.31.255.255 192.168.0.1 198.19.0.1 fd00::1 2001:db8::1"),
        (Private, "::ffff:10.0.0.1 64:ff9b::a00:1 2002:c0a8:1::"),
        (Loopback, "127.0.0.1 127.255.255.255 ::1 ::ffff:127.0.0.1 2002:7f00:1::"),
        (LinkLocal, "169.254.0.1 fe80::1 febf::1 64:ff9b::a9fe:1"),
        (NeverDial, "0.0.0.0 224.0.0.1 255.255.255.255 :: ff02::1 ::10.0.0.1 2001::1 64:ff9b:1::1"),
    ];
    for (class, addresses) in table {
        for address in addresses.split(' ') {
            assert_eq!(classify(address.parse().unwrap()), class, "{address}");
        }
    }
}
