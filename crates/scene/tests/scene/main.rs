//! The scene without a GPU: real base tiles, a few places, and a clock that the test turns.

mod walking;
mod weight;

use std::net::Ipv4Addr;

use atlas::{
    PathTile, Place, PlaceTile, Prefix, Selection, TileId,
    look::Look,
    tile::{DockedHost, PlaceCell, PlaceLabel},
};
use basemap::BaseMap;
use scene::{Gestures, LabelKind, Layer, Nudge, Pacer, Point, Quality, Request, Scene, Theme};

const SHOP: Ipv4Addr = Ipv4Addr::new(65, 22, 1, 9);
const SIZE: Point = Point::new(1280.0, 720.0);
const CENTRE: Point = Point::new(640.0, 360.0);

fn bytes_of(Request { layer, id }: Request) -> Vec<u8> {
    if layer == Layer::Base {
        return BaseMap::embedded().tile(id).encode();
    }
    if layer == Layer::Paths {
        return PathTile { id, hits: Vec::new() }.encode();
    }
    let mut tile = PlaceTile::empty(id);
    if id.prefix().contains(SHOP) {
        let address = Prefix::containing(SHOP, id.place_cell_length()).address();
        tile.cells.push(PlaceCell { address, hosts: 1, names: 1, hits: 5_000, is_stale: false });
        tile.labels.push(PlaceLabel { address: SHOP, name: "shop.test".into() });
    }
    if id == TileId::ROOT {
        tile.docked =
            ["a.test", "b.test"].map(|name| DockedHost { name: name.into(), hits: 0 }).into();
    }
    tile.encode()
}

/// Runs until nothing moves or is asked for, answering with `reply`. Returns what was asked for.
fn run(
    scene: &mut Scene,
    now_ms: f64,
    mut reply: impl FnMut(Request) -> Option<Vec<u8>>,
) -> Vec<Request> {
    let mut asked = Vec::new();
    loop {
        scene.advance(100.0);
        let requests = scene.take_requests(now_ms);
        if requests.is_empty() && !scene.is_moving() && !scene.is_morphing() {
            return asked;
        }
        requests
            .iter()
            .for_each(|&request| scene.settle(request, reply(request).as_deref(), now_ms));
        asked.extend(requests);
    }
}

fn load(scene: &mut Scene) -> Vec<Request> {
    run(scene, 0.0, |request| Some(bytes_of(request)))
}

fn scene_at(subject: Selection) -> Scene {
    let look = Look::default();
    let mut scene = Scene::new(SIZE, None, Theme::new(&look, &look.themes[0]), false);
    scene.set_layers(vec![Layer::Mine]);
    scene.fly_to(subject);
    scene
}

fn shows(scene: &Scene, kind: LabelKind, text: &str) -> bool {
    scene.labels().iter().any(|label| label.kind == kind && label.text == text)
}

#[test]
fn the_world_takes_one_base_tile_and_then_rests() {
    let mut scene = scene_at(Selection::Prefix(Prefix::ALL));
    assert_eq!(load(&mut scene).iter().filter(|request| request.layer == Layer::Base).count(), 1);
    assert!(shows(&scene, LabelKind::Reserved, "Multicast"));
    scene.refresh_places();
    let again = scene.take_requests(0.0);
    assert!(!again.is_empty() && again.iter().all(|request| request.layer == Layer::Mine));
    again.into_iter().for_each(|request| scene.settle(request, Some(&bytes_of(request)), 0.0));
    assert!(!scene.advance(16.0), "tiles that have not changed cause no frame");
}

#[test]
fn a_flight_ends_on_a_building_that_can_be_picked_by_its_wall() {
    let mut scene = scene_at(Selection::Prefix(Prefix::ALL));
    load(&mut scene);
    scene.fly_to(SHOP.into());
    assert!(scene.is_moving());
    load(&mut scene);
    assert!(shows(&scene, LabelKind::Place, "shop.test"));
    assert_eq!(scene.pick(CENTRE - Point::new(0.0, 100.0)), Some(SHOP.into()));
    assert_ne!(scene.pick(CENTRE - Point::new(60.0, 100.0)), Some(SHOP.into()));
    assert_eq!(scene.breadcrumb(), [8, 16, 24].map(|length| Prefix::containing(SHOP, length)));
}

#[test]
fn a_link_to_the_dock_finds_the_berth_once_it_is_known() {
    let host = Selection::from(Place::Dock("b.test".into()));
    let mut scene = scene_at(host.clone());
    load(&mut scene);
    assert_eq!(scene.pick(CENTRE), Some(host));
}

#[test]
fn a_failed_tile_leaves_its_parent_and_is_tried_again_later() {
    let mut scene = scene_at(SHOP.into());
    let is_closest =
        |request: Request| request.layer == Layer::Mine && request.id.prefix().length() == 22;
    run(&mut scene, 0.0, |request| {
        Some(if is_closest(request) { vec![0xff] } else { bytes_of(request) })
    });
    assert!(scene.is_failing(Layer::Mine) && !scene.is_loading());
    assert_eq!(scene.pick(CENTRE), Some(SHOP.into()));

    let due_ms = scene.next_retry_ms().unwrap();
    assert!(scene.take_requests(due_ms - 1.0).is_empty());
    assert_eq!(run(&mut scene, due_ms, |request| Some(bytes_of(request))).len(), 1);
    assert!(!scene.is_failing(Layer::Mine));
}

#[test]
fn a_tile_overtaken_by_a_change_is_fetched_again() {
    let mut scene = scene_at(Selection::Prefix(Prefix::ALL));
    scene.advance(16.0);
    let early = scene.take_requests(0.0);
    scene.refresh_places();
    early.into_iter().for_each(|request| scene.settle(request, Some(&bytes_of(request)), 0.0));
    assert!(load(&mut scene).contains(&Request { layer: Layer::Mine, id: TileId::ROOT }));
}

#[test]
fn labels_never_overlap_and_hold_through_a_tremor() {
    let mut scene = scene_at(Selection::Prefix(Prefix::containing(SHOP, 8)));
    load(&mut scene);
    let before = scene.labels().to_vec();
    assert!(before.len() > 10);
    for (index, a) in before.iter().enumerate() {
        for b in &before[..index] {
            assert!(!a.frame.overlaps(b.frame), "{a:?} and {b:?}");
        }
    }
    for turn_degrees in [0.1, -0.2, 0.1] {
        scene.drag(Nudge { turn_degrees, ..Nudge::default() });
        scene.advance(16.0);
        assert!(before.iter().all(|old| scene.labels().iter().any(|label| label.key == old.key)));
    }
}

#[test]
fn the_ground_stays_under_a_dragging_or_zooming_pointer() {
    let mut scene = scene_at(SHOP.into());
    let (from, to) = (Point::new(300.0, 500.0), Point::new(900.0, 400.0));
    let held = scene.camera().ground_at(from);
    let mut gestures = Gestures::default();
    gestures.press(1, from, false, 0.0);
    scene.drag(gestures.drag(1, to, 10.0).unwrap());
    assert_eq!(gestures.release(1, 500.0), (None, None));
    scene.drag(Gestures::wheel(to, 200.0));
    let slip = scene.camera().ground_at(to) - held;
    assert!(slip.x.hypot(slip.y) < 1e-6);
}

#[test]
fn frame_time_moves_quality_both_ways() {
    let mut pacer = Pacer::default();
    (0..60).for_each(|_| pacer.record(16.0));
    pacer.record(300.0);
    assert_eq!(pacer.quality(), Quality::BEST, "one slow frame changes nothing");
    pacer.record(300.0);
    assert!(pacer.quality().resolution < 0.6);
}

#[test]
fn a_rough_frame_leaves_out_distant_buildings_first() {
    let patches = [(3000, 1.0), (1000, 900.0), (3000, 4.0)];
    let shares = Quality { buildings: 4000.0, ..Quality::FULL }.shares(&patches);
    assert_eq!(
        Vec::from_iter(shares.iter().map(|share| (share * 100.0).round())),
        [20.0, 100.0, 80.0]
    );
    assert_eq!(Quality::BEST.shares(&patches), [1.0; 3]);
}

#[test]
fn any_number_of_classes_is_spread_over_a_ramp() {
    let mut look = Look::default();
    (look.levels.hits, look.themes[0].heights) = (vec![10, 100], vec![100, 300]);
    let heights = Theme::new(&look, &look.themes[0]).heights;
    assert_eq!([0, 9, 10, u64::MAX].map(|hits| heights.of(hits)), [1.0, 1.0, 2.0, 3.0]);
}

#[test]
fn closer_detail_rises_over_several_frames() {
    let mut scene = scene_at(Selection::Prefix(Prefix::containing(SHOP, 8)));
    let mut morphing_frames = 0;
    for _ in 0..60 {
        scene.advance(16.0);
        morphing_frames += u32::from(scene.is_morphing());
        for request in scene.take_requests(0.0) {
            scene.settle(request, Some(&bytes_of(request)), 0.0);
        }
    }
    assert!(morphing_frames > 10 && !scene.is_morphing(), "{morphing_frames}");
}
