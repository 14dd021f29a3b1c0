//! A patch on the GPU: its ground as a texture, and all its boxes as one mesh.
//!
//! On a software renderer one merged mesh is several times faster than instancing. Only a box's roof
//! and the two walls that face the eye are drawn; `box.glsl` turns them to face it.

use std::rc::{Rc, Weak};

use three_d::{
    Context, ElementBuffer, Interpolation, Program, Texture2D, VertexBuffer, Viewport, Wrapping,
};

use super::SOLID;
use crate::patch::Patch;

/// One for each cell of a base tile.
const BOX_LIMIT: u32 = 4096;
/// The roof and two walls. A corner's bits say: near in x, near in y, top.
const FACES: [u32; 18] = [4, 5, 7, 4, 7, 6, 1, 3, 7, 1, 7, 5, 2, 3, 7, 2, 7, 6];
const CORNERS: usize = 8;

pub(super) struct Mesh {
    patch: Weak<Patch>,
    pub ground: Option<Texture2D>,
    shapes: VertexBuffer<[f32; 4]>,
    colours: VertexBuffer<[u8; 4]>,
}

/// The indices that every mesh shares.
pub(super) fn box_faces(context: &Context) -> ElementBuffer<u32> {
    let boxes =
        (0..BOX_LIMIT).flat_map(|index| FACES.map(|corner| index * CORNERS as u32 + corner));
    ElementBuffer::new_with_data(context, &boxes.collect::<Vec<_>>())
}

impl Mesh {
    pub(super) fn new(context: &Context, patch: &Rc<Patch>) -> Self {
        let (mut shapes, mut colours) = (Vec::new(), Vec::new());
        for block in patch.blocks.iter().take(BOX_LIMIT as usize) {
            let [r, g, b] = block.colour;
            let shape = [block.centre.x, block.centre.y, block.half_width, block.height];
            shapes.extend_from_slice(&[shape; CORNERS]);
            colours.extend_from_slice(&[[r, g, b, 0]; CORNERS]);
        }
        let ground = patch.ground.as_ref().map(|ground| {
            let (side, filter, wrap) = (ground.side, Interpolation::Nearest, Wrapping::ClampToEdge);
            let texture = Texture2D::new_empty::<[u8; 4]>(
                context, side, side, filter, filter, None, wrap, wrap,
            );
            texture.fill(&ground.texels);
            texture
        });
        Self {
            patch: Rc::downgrade(patch),
            ground,
            shapes: VertexBuffer::new_with_data(context, &shapes),
            colours: VertexBuffer::new_with_data(context, &colours),
        }
    }

    pub(super) fn is_alive(&self) -> bool {
        self.patch.strong_count() > 0
    }

    /// Draws the first `share` of the boxes.
    pub(super) fn draw_boxes(
        &self,
        program: &Program,
        faces: &ElementBuffer<u32>,
        viewport: Viewport,
        share: f64,
    ) {
        let boxes = (f64::from(self.shapes.vertex_count() / CORNERS as u32) * share).ceil() as u32;
        if boxes > 0 {
            program.use_vertex_attribute("shape", &self.shapes);
            program.use_vertex_attribute("paint", &self.colours);
            program.draw_subset_of_elements(SOLID, viewport, faces, 0, boxes * FACES.len() as u32);
        }
    }
}
