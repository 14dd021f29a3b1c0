//! On foot.

use atlas::{Viewpoint, hilbert};
use scene::{LabelKind, Point, Scene, Stride};

use crate::{CENTRE, SHOP, load, scene_at, shows};

/// Two lots south of the shop's middle, facing north. Returns that middle's `y`.
fn before_the_shop() -> (Scene, f64) {
    let (mut scene, lot) = (scene_at(SHOP.into()), hilbert::lot_of(SHOP));
    let (x, y, distance) = (f64::from(lot.x) + 0.5, f64::from(lot.y) + 0.5, Viewpoint::ON_FOOT);
    scene.fly(Viewpoint { x, y: y + 2.0, distance, heading_degrees: 0.0, tilt_degrees: 90.0 });
    load(&mut scene);
    (scene, y)
}

#[test]
fn a_wall_stops_even_a_runner_who_then_enters() {
    let (mut scene, shop_y) = before_the_shop();
    assert!(shows(&scene, LabelKind::Door, &SHOP.to_string()));
    scene.set_stride(Stride { ahead: 1.0, running: true, ..Stride::default() });
    (0..10).for_each(|_| _ = scene.advance(1000.0));
    assert!((0.31..0.5).contains(&(scene.camera().view.y - shop_y)));
    assert_eq!(scene.take_entered(), Some(SHOP.into()));
}

#[test]
fn a_click_on_the_ground_travels_there_and_one_on_a_building_does_not() {
    let (mut scene, _) = before_the_shop();
    assert!(!scene.travel_to(CENTRE));
    let click = Point::new(200.0, 400.0);
    let goal = scene.camera().ground_at(click);
    assert!(scene.travel_to(click));
    load(&mut scene);
    let view = scene.camera().view;
    assert!((view.x - goal.x).hypot(view.y - goal.y) < 0.01);
}

#[test]
fn walking_starts_on_a_street_with_signs_and_rises_to_an_overhead_view() {
    let mut scene = scene_at(SHOP.into());
    load(&mut scene);
    scene.start_walking();
    load(&mut scene);
    let view = scene.camera().view;
    assert!(scene.is_on_foot() && view.x.fract() == 0.0 && view.y.fract() == 0.0);
    let mut signs = scene.labels().iter().filter(|label| label.kind == LabelKind::Street);
    assert!(signs.any(|sign| sign.text.ends_with("/24")));
    scene.rise(true);
    load(&mut scene);
    assert_eq!((scene.is_on_foot(), scene.camera().view.tilt_degrees), (false, 0.0));
}
