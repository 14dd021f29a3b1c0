//! Draws a [`Scene`] with three-d's programs and buffers. Every position is an offset from the eye.

mod mesh;
mod polish;

use std::{collections::BTreeMap, convert::Infallible, rc::Rc};

use atlas::hilbert::{Area, SIDE};
use mesh::Mesh;
use polish::Polish;
use three_d::{
    Blend, BlendEquationType, BlendMultiplierType, ClearState, Context, CoreError, DepthTest,
    ElementBuffer, Program, RenderStates, RenderTarget, Vec3, Vector2, VertexBuffer, Viewport,
    WriteMask, vec2, vec3, vec4,
};

use crate::{
    Position, Quality, Rgb, Scene,
    camera::corners_of,
    patch::{Form, Patch},
};

/// Street patterns repeat every region, so a patch needs only its place within one.
const REGION_LOTS: u32 = 4096;

const SOLID: RenderStates = RenderStates {
    write_mask: WriteMask::COLOR_AND_DEPTH,
    depth_test: DepthTest::LessOrEqual,
    blend: Blend::Disabled,
    cull: three_d::Cull::None,
};
const LIGHT: RenderStates = RenderStates {
    write_mask: WriteMask::COLOR,
    depth_test: DepthTest::Always,
    // Premultiplied: a light's core covers what is behind, so that several do not add up to white.
    blend: Blend::Enabled {
        source_rgb_multiplier: BlendMultiplierType::One,
        source_alpha_multiplier: BlendMultiplierType::Zero,
        destination_rgb_multiplier: BlendMultiplierType::OneMinusSrcAlpha,
        destination_alpha_multiplier: BlendMultiplierType::One,
        rgb_equation: BlendEquationType::Add,
        alpha_equation: BlendEquationType::Add,
    },
    ..SOLID
};

pub struct Renderer {
    painter: Painter,
    polish: Polish,
}

struct Painter {
    context: Context,
    sky: Program,
    ground: Program,
    relief: Program,
    buildings: Program,
    beam: Program,
    outline: Program,
    /// Two triangles over the unit square.
    quad: VertexBuffer<Vector2<f32>>,
    box_faces: ElementBuffer<u32>,
    /// By the address of the patch, which the mesh's weak pointer keeps from being reused.
    meshes: BTreeMap<*const Patch, Mesh>,
}

/// Compiles `shaders/NAME.glsl`, which holds both stages.
fn program(context: &Context, defines: &str, source: &str) -> Result<Program, CoreError> {
    let common = include_str!("shaders/common.glsl");
    let stage = |stage| [stage, defines, common, source].concat();
    Program::from_source(context, &stage("#define VERTEX\n"), &stage(""))
}

impl Renderer {
    #[cfg(target_arch = "wasm32")]
    pub fn from_webgl(gl: web_sys::WebGl2RenderingContext) -> Result<Self, CoreError> {
        let gl = three_d::context::Context::from_webgl2_context(gl);
        #[expect(clippy::arc_with_non_send_sync, reason = "three-d takes its context in an Arc")]
        Self::new(Context::from_gl_context(std::sync::Arc::new(gl))?)
    }

    pub fn new(context: Context) -> Result<Self, CoreError> {
        let boxes = include_str!("shaders/box.glsl");
        let corners = [(0.0, 0.0), (1.0, 0.0), (0.0, 1.0), (0.0, 1.0), (1.0, 0.0), (1.0, 1.0)];
        let painter = Painter {
            sky: program(&context, "", include_str!("shaders/sky.glsl"))?,
            ground: program(&context, "", include_str!("shaders/ground.glsl"))?,
            relief: program(&context, "", boxes)?,
            buildings: program(&context, "#define BUILDING\n", boxes)?,
            beam: program(&context, "", include_str!("shaders/beam.glsl"))?,
            outline: program(&context, "", include_str!("shaders/outline.glsl"))?,
            quad: VertexBuffer::new_with_data(&context, &corners.map(Vector2::from)),
            box_faces: mesh::box_faces(&context),
            meshes: BTreeMap::new(),
            context,
        };
        Ok(Self { polish: Polish::new(&painter.context)?, painter })
    }

    /// Draws to a screen buffer of `width` × `height` pixels.
    pub fn draw(&mut self, scene: &Scene, quality: Quality, width: u32, height: u32) {
        self.painter.upload(scene);
        let frame = Frame {
            painter: &self.painter,
            scene,
            quality,
            viewport: Viewport::new_at_origo(width, height),
        };
        let paint = || {
            frame.paint();
            Ok::<_, Infallible>(())
        };
        let screen = RenderTarget::screen(&self.painter.context, width, height);
        if quality.polished {
            self.polish.draw(&screen, &self.painter.quad, paint);
        } else {
            let Ok(_) = screen.clear(ClearState::default()).write(paint);
        }
    }
}

impl Painter {
    /// Frees the meshes of patches that are gone, and makes those of new ones.
    fn upload(&mut self, scene: &Scene) {
        self.meshes.retain(|_, mesh| mesh.is_alive());
        for patch in &scene.patches {
            self.meshes.entry(Rc::as_ptr(patch)).or_insert_with(|| Mesh::new(&self.context, patch));
        }
    }
}

struct Frame<'a> {
    painter: &'a Painter,
    scene: &'a Scene,
    quality: Quality,
    viewport: Viewport,
}

impl Frame<'_> {
    /// Near things first: a software renderer pays for every pixel that it shades.
    fn paint(&self) {
        self.boxes(&self.painter.buildings, |form| form != Form::Relief);
        if self.scene.camera().relief() > 0.0 {
            self.boxes(&self.painter.relief, |form| form == Form::Relief);
        }
        self.ground();
        self.sky();
        self.outlines();
        self.beams();
    }

    fn boxes(&self, program: &Program, wanted: impl Fn(Form) -> bool) {
        self.begin(program);
        let scene = self.scene;
        for (patch, mesh) in self.meshes().filter(|(patch, _)| wanted(patch.form)) {
            let (stretch, share) = match patch.form {
                Form::Relief => (scene.camera().relief(), self.quality.relief),
                _ => (1.0, 1.0),
            };
            let (low, high) =
                scene.selected_area().map(corners_of).unwrap_or((patch.origin(), patch.origin()));
            let (low, high) = (patch.local(low), patch.local(high));
            program.use_uniform("origin", self.offset(patch.origin().extend(0.0)));
            program.use_uniform("stretch", stretch as f32);
            program.use_uniform("selected", vec4(low.x, low.y, high.x, high.y));
            program.use_uniform_if_required("windows", f32::from(patch.form == Form::Buildings));
            mesh.draw_boxes(program, &self.painter.box_faces, self.viewport, share);
        }
    }

    fn ground(&self) {
        let program = &self.painter.ground;
        self.begin(program);
        program.use_uniform("streetColour", colour(self.scene.theme().streets));
        program.use_uniform("relief", self.scene.camera().relief() as f32);
        for (patch, mesh) in self.meshes() {
            let Some(texture) = &mesh.ground else { continue };
            let Area { x, y, width, .. } = patch.area;
            program.use_uniform("origin", self.offset(patch.origin().extend(0.0)));
            program.use_uniform(
                "square",
                vec3(x % REGION_LOTS, y % REGION_LOTS, width).map(|n| n as f32),
            );
            program.use_uniform("cellsAcross", texture.width() as f32);
            program.use_texture("cells", texture);
            self.quad(program, SOLID);
        }
    }

    fn sky(&self) {
        let (program, camera) = (&self.painter.sky, self.scene.camera());
        self.begin(program);
        let spread = camera.size.y / (2.0 * camera.focal_px);
        program.use_uniform("skyColour", colour(self.scene.theme().sky));
        program.use_uniform("rise", vec2(camera.forward.z, camera.up.z * spread).map(|n| n as f32));
        self.quad(program, SOLID);
    }

    /// The world's rim, and the edge of the selection.
    fn outlines(&self) {
        let (program, camera, theme) =
            (&self.painter.outline, self.scene.camera(), self.scene.theme());
        self.begin(program);
        let world = Area { x: 0, y: 0, width: SIDE, height: SIDE };
        let rim = (camera.view.distance > 2000.0).then_some((world, colour(theme.streets) * 0.45));
        let selected = self.scene.selected_area().map(|area| (area, colour(theme.selection)));
        for (area, tint) in rim.into_iter().chain(selected) {
            let (low, high) = corners_of(area);
            let corners = [low, vec2(high.x, low.y), high, vec2(low.x, high.y), low];
            // A lot's outline passes behind its building; a range's shows through the relief.
            let depth_test =
                if area.width == 1 { DepthTest::LessOrEqual } else { DepthTest::Always };
            program.use_uniform("tint", tint);
            for edge in corners.windows(2) {
                let [from, to] = [edge[0], edge[1]].map(|corner| self.offset(corner.extend(0.01)));
                program.use_uniform("from", from);
                program.use_uniform("to", to);
                self.quad(program, RenderStates { depth_test, ..LIGHT });
            }
        }
    }

    fn beams(&self) {
        let (program, camera) = (&self.painter.beam, self.scene.camera());
        self.begin(program);
        program.use_uniform("right", camera.right.map(|n| n as f32));
        for beam in self.scene.beams.iter().filter(|beam| camera.project(beam.foot).is_some()) {
            let lots_per_px = camera.lots_per_px(beam.foot);
            program.use_uniform("foot", self.offset(beam.foot));
            program.use_uniform("tint", colour(beam.colour));
            let shaft = (vec2(beam.height_px * 0.06 + 4.0, beam.height_px), false);
            let rings = beam.ringed.then_some((vec2(34.0, 34.0), true));
            for (size_px, flat) in rings.into_iter().chain([shaft]) {
                program.use_uniform("size", (size_px * lots_per_px).map(|n| n as f32));
                program.use_uniform("isRing", f32::from(flat));
                self.quad(program, LIGHT);
            }
        }
    }

    /// Sets the uniforms of `common.glsl`.
    fn begin(&self, program: &Program) {
        let camera = self.scene.camera();
        program.use_uniform_if_required("clipFromOffset", camera.clip_from_offset());
        program.use_uniform_if_required("sight", camera.sight() as f32);
        program.use_uniform_if_required("focalPx", camera.focal_px as f32);
        program.use_uniform_if_required("hazeColour", colour(self.scene.theme().haze));
    }

    fn quad(&self, program: &Program, states: RenderStates) {
        program.use_vertex_attribute("corner", &self.painter.quad);
        program.draw_arrays(states, self.viewport, 6);
    }

    fn meshes(&self) -> impl Iterator<Item = (&Patch, &Mesh)> {
        self.scene.patches.iter().map(|patch| (&**patch, &self.painter.meshes[&Rc::as_ptr(patch)]))
    }

    fn offset(&self, position: Position) -> Vec3 {
        (position - self.scene.camera().eye).map(|n| n as f32)
    }
}

fn colour(rgb: Rgb) -> Vec3 {
    rgb.map(|channel| f32::from(channel) / 255.0).into()
}
