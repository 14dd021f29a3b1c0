//! A patch on the GPU: its ground as a texture, and all its boxes as one mesh.
//!
//! On a software renderer one merged mesh is several times faster than instancing. Only a box's roof
//! and the two walls that face the eye are drawn; `box.glsl` turns them to face it.

use std::{
    ops::Range,
    rc::{Rc, Weak},
};

use three_d::{
    Context, ElementBuffer, Interpolation, Program, RenderStates, Texture2D, VertexBuffer,
    Viewport, Wrapping,
};

use crate::patch::Patch;

/// Seven marks for each lot of a path tile, which is more than any other patch has.
const BOX_LIMIT: u32 = 7 * 1024;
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
            colours.extend_from_slice(&[[r, g, b, block.shape as u8]; CORNERS]);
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

    pub(super) fn draw_boxes(
        &self,
        program: &Program,
        faces: &ElementBuffer<u32>,
        viewport: Viewport,
        states: RenderStates,
        boxes: Range<usize>,
    ) {
        let [first, end] =
            [boxes.start, boxes.end].map(|n| (n.min(BOX_LIMIT as usize) * FACES.len()) as u32);
        if first < end {
            program.use_vertex_attribute("shape", &self.shapes);
            program.use_vertex_attribute("paint", &self.colours);
            // three-d passes `first` on as WebGL's offset, which is in bytes.
            program.draw_subset_of_elements(states, viewport, faces, first * 4, end - first);
        }
    }
}
