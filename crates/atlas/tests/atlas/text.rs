//! Prefixes, selections and links as text.

use atlas::{LinkError, MapLink, Place, Prefix, PrefixError, Selection, Viewpoint};
use proptest::prelude::*;

#[test]
fn a_bad_prefix_says_what_is_wrong() {
    let whole = "192.0.2.0/24".parse().unwrap();
    assert_eq!("192.0.2.9/24".parse::<Prefix>(), Err(PrefixError::HostBitsSet(whole)));
    assert_eq!("192.0.2.0/33".parse::<Prefix>(), Err(PrefixError::TooLong));
    for text in ["192.0.2.0", "192.0.2/24", "192.0.2.0/", "192.0.2.0/+24"] {
        assert_eq!(text.parse::<Prefix>(), Err(PrefixError::Malformed), "{text}");
    }
}

#[test]
fn every_kind_of_selection_survives_a_link() {
    let camera =
        Viewpoint { x: 10.25, y: -3.5, distance: 20.0, heading_degrees: 345.5, tilt_degrees: 60.0 };
    for text in ["192.0.2.1", "0.0.0.0/0", "AS64496", "dock:example.org", "dock:[2001:db8::1]"] {
        let selection: Selection = text.parse().unwrap();
        assert_eq!(selection.to_string(), text);
        let link = MapLink {
            tour: Some("t0-ur".into()),
            camera: Some(camera),
            selection: Some(selection),
            grant: Some("a-B_9".into()),
        };
        assert_eq!(MapLink::from_query(&link.to_path()[1..]), Ok(link));
    }
    assert_eq!(MapLink::default().to_path(), "/");
}

#[test]
fn a_link_survives_escaping_and_added_parameters() {
    let link = MapLink::from_query("utm_source=chat&sel=dock%3AExample.org&at=1%2C2%2C30%2C0%2C0")
        .unwrap();
    assert_eq!(link.selection, Some(Place::Dock("example.org".into()).into()));
    assert_eq!(link.camera.unwrap().distance, 30.0);
}

#[test]
fn a_damaged_link_is_an_error() {
    for camera in ["", "1,2,30,0", "1,2,30,0,0,0", "NaN,2,30,0,0", "1,2,0,0,0", "1,2,30,0,81"] {
        assert_eq!(
            MapLink::from_query(&format!("at={camera}")),
            Err(LinkError::Camera),
            "{camera}"
        );
    }
    assert_eq!(MapLink::from_query("sel=192.0.2"), Err(LinkError::Selection));
    assert_eq!(MapLink::from_query("sel=dock:<b>"), Err(LinkError::Selection));
    assert_eq!(MapLink::from_query("grant=a%26b"), Err(LinkError::Grant));
}

proptest! {
    #[test]
    fn every_camera_makes_a_link_that_opens(
        x in Viewpoint::POSITIONS,
        distance in Viewpoint::DISTANCES,
        heading_degrees in -720.0..720.0,
        tilt_degrees in Viewpoint::TILTS,
    ) {
        let camera = Viewpoint { x, y: x, distance, heading_degrees, tilt_degrees };
        let opened: Viewpoint = camera.to_string().parse()?;
        prop_assert!((opened.x - x).abs() < distance / 500.0);
    }
}
