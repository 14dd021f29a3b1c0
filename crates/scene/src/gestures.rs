//! Turns pointers, the wheel and keys into nudges and clicks.

use three_d::{InnerSpace, Zero, vec2};

use crate::{Nudge, Point, Stride};

/// A press that strays less than this is a click.
const CLICK_SLOP_PX: f64 = 6.0;
const DEGREES_PER_PX: f64 = 0.3;
/// A drag that paused this long before its release does not glide.
const GLIDE_PAUSE_MS: f64 = 60.0;

#[derive(Default)]
pub struct Gestures {
    pointers: Vec<Pointer>,
    /// Whether the press has become more than a click.
    dragging: bool,
    orbiting: bool,
    pinched: bool,
    /// The `KeyboardEvent.code` of each walking key that is down.
    held: Vec<String>,
}

struct Pointer {
    id: i32,
    at: Point,
    moved_ms: f64,
    px_per_ms: Point,
}

impl Gestures {
    /// With `orbit`, dragging turns and tilts instead of panning.
    pub fn press(&mut self, id: i32, at: Point, orbit: bool, now_ms: f64) {
        self.cancel(id);
        self.pinched = !self.pointers.is_empty();
        self.dragging = self.pinched;
        self.orbiting = orbit;
        self.pointers.push(Pointer { id, at, moved_ms: now_ms, px_per_ms: Point::zero() });
    }

    pub fn is_pressed(&self) -> bool {
        !self.pointers.is_empty()
    }

    pub fn drag(&mut self, id: i32, to: Point, now_ms: f64) -> Option<Nudge> {
        let other = self.pointers.iter().find(|pointer| pointer.id != id).map(|pointer| pointer.at);
        let pointer = self.pointers.iter_mut().find(|pointer| pointer.id == id)?;
        let (from, step) = (pointer.at, to - pointer.at);
        self.dragging |= step.magnitude() > CLICK_SLOP_PX;
        if !self.dragging {
            return None;
        }
        let px_per_ms = step / (now_ms - pointer.moved_ms).max(8.0);
        *pointer = Pointer { id, at: to, moved_ms: now_ms, px_per_ms };
        Some(match other {
            Some(other) => pinch(from, to, other),
            None if self.orbiting => Nudge {
                turn_degrees: step.x * DEGREES_PER_PX,
                tilt_degrees: -step.y * DEGREES_PER_PX,
                ..Nudge::default()
            },
            None => Nudge { anchor: Some(from), pan_px: step, ..Nudge::default() },
        })
    }

    /// Where the press was a click, and the glide that follows if it was a flick.
    pub fn release(&mut self, id: i32, now_ms: f64) -> (Option<Point>, Option<Nudge>) {
        let Some(index) = self.pointers.iter().position(|pointer| pointer.id == id) else {
            return (None, None);
        };
        let pointer = self.pointers.remove(index);
        let panned = self.dragging && !self.orbiting && !self.pinched;
        let glide = Nudge { pan_px: pointer.px_per_ms * Nudge::EASE_MS, ..Nudge::default() };
        (
            (!self.dragging && !self.orbiting).then_some(pointer.at),
            (panned && now_ms - pointer.moved_ms < GLIDE_PAUSE_MS).then_some(glide),
        )
    }

    pub fn cancel(&mut self, id: i32) {
        self.pointers.retain(|pointer| pointer.id != id);
    }

    /// Notes a key going down or up, and returns the stride that the keys now ask for.
    /// `code` is a `KeyboardEvent.code`, so W A S D keep their places on any layout.
    pub fn hold(&mut self, code: &str, is_down: bool, shift: bool) -> Option<Stride> {
        const AXES: [[&[&str]; 2]; 4] = [
            [&["KeyW", "ArrowUp"], &["KeyS", "ArrowDown"]],
            [&["KeyD"], &["KeyA"]],
            [&["KeyE", "ArrowRight"], &["KeyQ", "ArrowLeft"]],
            [&["KeyR"], &["KeyF"]],
        ];
        if !code.starts_with("Shift")
            && !AXES.as_flattened().iter().any(|keys| keys.contains(&code))
        {
            return None;
        }
        self.held.retain(|held| held != code);
        self.held.extend(is_down.then(|| code.to_owned()));
        let pull = |keys: &[&str]| f64::from(self.held.iter().any(|held| keys.contains(&&**held)));
        let [ahead, rightward, turn, look_up] = AXES.map(|[more, less]| pull(more) - pull(less));
        Some(Stride { ahead, rightward, turn, look_up, running: shift })
    }

    /// For when the window loses the focus, and with it the news of keys going up.
    pub fn release_keys(&mut self) {
        self.held.clear();
    }

    pub fn wheel(at: Point, scrolled_px: f64) -> Nudge {
        Nudge {
            anchor: Some(at),
            zoom: (-scrolled_px / 200.0).clamp(-3.0, 3.0),
            ..Nudge::default()
        }
    }

    /// `key` is a `KeyboardEvent.key`.
    pub fn key(key: &str, shift: bool) -> Option<Nudge> {
        let still = Nudge::default();
        let pan = |x, y| Nudge { pan_px: vec2(x, y) * 80.0, ..still };
        Some(match (key, shift) {
            ("ArrowLeft", true) | ("q" | "Q", _) => Nudge { turn_degrees: -10.0, ..still },
            ("ArrowRight", true) | ("e" | "E", _) => Nudge { turn_degrees: 10.0, ..still },
            ("ArrowUp", true) | ("r" | "R", _) => Nudge { tilt_degrees: 6.0, ..still },
            ("ArrowDown", true) | ("f" | "F", _) => Nudge { tilt_degrees: -6.0, ..still },
            ("ArrowLeft" | "a" | "A", _) => pan(1.0, 0.0),
            ("ArrowRight" | "d" | "D", _) => pan(-1.0, 0.0),
            ("ArrowUp" | "w" | "W", _) => pan(0.0, 1.0),
            ("ArrowDown" | "s" | "S", _) => pan(0.0, -1.0),
            ("+" | "=" | "PageUp", _) => Nudge { zoom: 0.6, ..still },
            ("-" | "_" | "PageDown", _) => Nudge { zoom: -0.6, ..still },
            _ => return None,
        })
    }
}

/// One of two fingers moved. Spreading zooms, twisting turns, and sliding both up or down tilts.
fn pinch(from: Point, to: Point, other: Point) -> Nudge {
    let (before, after) = (from - other, to - other);
    let slide = (to - from) / 2.0;
    Nudge {
        anchor: Some((from + other) / 2.0),
        pan_px: vec2(slide.x, 0.0),
        zoom: (after.magnitude().max(1.0) / before.magnitude().max(1.0)).log2(),
        turn_degrees: -before.angle(after).0.to_degrees(),
        tilt_degrees: -slide.y * DEGREES_PER_PX,
    }
}
