//! The map, from tiles to pixels. [`Scene`] decides what is seen and does no I/O: the page feeds it
//! input, time and tile bytes. [`Renderer`] draws it with three-d.
//!
//! World space is in lots: `x` east, `y` south, `z` up. Screen space is in CSS pixels from the top left.

mod camera;
mod city;
mod detail;
mod dock;
mod gestures;
mod labels;
mod morph;
mod motion;
mod patch;
mod paths;
mod pick;
mod plan;
mod quality;
mod render;
mod scene;
mod terrain;
mod theme;
mod tiles;

pub use camera::Camera;
pub use gestures::Gestures;
pub use labels::{Frame, Label, LabelKind};
pub use motion::Nudge;
pub use quality::{Pacer, Quality};
pub use render::Renderer;
pub use scene::{Figure, Scene, Stride};
pub use theme::{Rgb, Scale, Theme};
pub use tiles::{Layer, Request};

pub type Point = three_d::Vector2<f64>;
type Position = three_d::Vector3<f64>;
