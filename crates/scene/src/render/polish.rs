//! The finishing pass: antialiasing, and a bloom read from the picture's own mipmaps.

use std::convert::Infallible;

use three_d::{
    ClearState, Context, CoreError, DepthTest, Interpolation, Mipmap, Program, RenderStates,
    RenderTarget, RenderTargetMultisample, Texture2D, Vector2, VertexBuffer, Wrapping, f24, vec2,
};

use super::SOLID;

/// Every WebGL 2 implementation offers this many.
const SAMPLES: u32 = 4;

pub(super) struct Polish {
    context: Context,
    program: Program,
    buffers: Option<(RenderTargetMultisample<[u8; 4], f24>, Texture2D)>,
}

impl Polish {
    pub(super) fn new(context: &Context) -> Result<Self, CoreError> {
        let program = super::program(context, "", include_str!("shaders/bloom.glsl"))?;
        Ok(Self { context: context.clone(), program, buffers: None })
    }

    pub(super) fn free_buffers(&mut self) {
        self.buffers = None;
    }

    pub(super) fn draw(
        &mut self,
        screen: &RenderTarget,
        quad: &VertexBuffer<Vector2<f32>>,
        glow: f32,
        paint: impl FnOnce() -> Result<(), Infallible>,
    ) {
        let (context, width, height) = (&self.context, screen.width(), screen.height());
        self.buffers.take_if(|(_, picture)| (picture.width(), picture.height()) != (width, height));
        let (samples, picture) = self.buffers.get_or_insert_with(|| {
            let (filter, wrap) = (Interpolation::Linear, Wrapping::ClampToEdge);
            let mipmap =
                Some(Mipmap { filter: Interpolation::Nearest, max_levels: 5, max_ratio: 1 });
            (
                RenderTargetMultisample::new(context, width, height, SAMPLES),
                Texture2D::new_empty::<[u8; 4]>(
                    context, width, height, filter, filter, mipmap, wrap, wrap,
                ),
            )
        });
        let Ok(_) = samples.clear(ClearState::default()).write(paint);
        let target = picture.as_color_target(None);
        samples.resolve_color_to(&target);
        // three-d renews mipmaps after a write, but not after a resolve.
        let Ok(_) = target.write(|| Ok::<_, Infallible>(()));
        let Ok(_) = screen.write(|| {
            self.program.use_uniform("strength", glow);
            self.program.use_texture("picture", picture);
            self.program.use_uniform("pixel", vec2(1.0 / width as f32, 1.0 / height as f32));
            self.program.use_vertex_attribute("corner", quad);
            let states = RenderStates { depth_test: DepthTest::Always, ..SOLID };
            self.program.draw_arrays(states, screen.viewport(), 6);
            Ok::<_, Infallible>(())
        });
    }
}
