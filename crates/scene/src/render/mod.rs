//! Draws a [`Scene`] with three-d's programs and buffers. Every position is an offset from the eye.

mod mesh;
mod polish;

use std::{collections::BTreeMap, convert::Infallible, ops::Range, rc::Rc};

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
    patch::{Block, Form, Patch},
};

/// Street patterns repeat every region, so a patch needs only its place within one.
const REGION_LOTS: u32 = 4096;

/// Where a lot looks narrower than this, no window can be made out.
const LEAST_WINDOWED_LOT_PX: f64 = 10.0;
const ARC_SEGMENTS: u16 = 64;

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
    distant_buildings: Program,
    beam: Program,
    outline: Program,
    arc: Program,
    /// The unit square, cut into a strip of quads.
    ribbon: VertexBuffer<Vector2<f32>>,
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
        let corners =
            [(0.0_f32, 0.0_f32), (1.0, 0.0), (0.0, 1.0), (0.0, 1.0), (1.0, 0.0), (1.0, 1.0)];
        let ribbon = (0..ARC_SEGMENTS).flat_map(|segment| {
            corners.map(|(x, y)| vec2((f32::from(segment) + x) / f32::from(ARC_SEGMENTS), y))
        });
        let painter = Painter {
            arc: program(&context, "", include_str!("shaders/arc.glsl"))?,
            ribbon: VertexBuffer::new_with_data(&context, &ribbon.collect::<Vec<_>>()),
            sky: program(&context, "", include_str!("shaders/sky.glsl"))?,
            ground: program(&context, "", include_str!("shaders/ground.glsl"))?,
            relief: program(&context, "", boxes)?,
            buildings: program(&context, "#define BUILDING\n", boxes)?,
            distant_buildings: program(&context, "#define BUILDING\n#define DISTANT\n", boxes)?,
            beam: program(&context, "", include_str!("shaders/beam.glsl"))?,
            outline: program(&context, "", include_str!("shaders/outline.glsl"))?,
            quad: VertexBuffer::new_with_data(&context, &corners.map(Vector2::from)),
            box_faces: mesh::box_faces(&context),
            meshes: BTreeMap::new(),
            context,
        };
        Ok(Self { polish: Polish::new(&painter.context)?, painter })
    }

    /// Frees the finishing pass's buffers, of 37 bytes a pixel, which a picture at rest does not need.
    pub fn rest(&mut self) {
        self.polish.free_buffers();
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
            self.polish.draw(&screen, &self.painter.quad, scene.theme().glow, paint);
        } else {
            let Ok(_) = screen.clear(ClearState::default()).write(paint);
        }
    }
}

impl Painter {
    /// Frees the meshes of patches that are gone, and makes those of new ones.
    fn upload(&mut self, scene: &Scene) {
        self.meshes.retain(|_, mesh| mesh.is_alive());
        for patch in scene.patches.iter().chain(scene.morph.leaving()) {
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
        let (Painter { buildings, distant_buildings, relief, .. }, camera) =
            (self.painter, self.scene.camera());
        let (places, land): (Vec<_>, Vec<_>) = (self.scene.patches.iter())
            .chain(self.scene.morph.leaving())
            .filter(|patch| !patch.blocks.is_empty())
            .partition(|patch| matches!(patch.form, Form::Buildings | Form::Clusters));
        let cell_px =
            |patch: &Patch| patch.cell_lots() * camera.focal_px / camera.distance_to(patch.area);
        let claims: Vec<_> =
            places.iter().map(|patch| (patch.blocks.len(), cell_px(patch).powi(2))).collect();
        let (near, far): (Vec<_>, Vec<_>) = (places.into_iter().zip(self.quality.shares(&claims)))
            .partition(|(patch, _)| {
                patch.form == Form::Buildings
                    && cell_px(patch) * self.quality.resolution > LEAST_WINDOWED_LOT_PX
            });
        let land = land.into_iter().filter_map(|patch| match patch.form {
            Form::Relief => (camera.relief() > 0.0).then_some((patch, self.quality.relief)),
            _ => Some((patch, 1.0)),
        });
        self.boxes(buildings, &near);
        self.boxes(distant_buildings, &far);
        self.boxes(relief, &land.collect::<Vec<_>>());
        self.ground();
        self.sky();
        self.ghost();
        self.outlines();
        self.arcs();
        self.beams();
    }

    /// Draws that share of each patch's boxes, tallest first.
    fn boxes(&self, program: &Program, patches: &[(&Rc<Patch>, f64)]) {
        self.begin(program);
        program.use_uniform("opacity", 1.0_f32);
        for (patch, share) in patches {
            let count = (patch.blocks.len() as f64 * share).ceil() as usize;
            self.draw_boxes(program, patch, SOLID, 0..count);
        }
    }

    fn draw_boxes(
        &self,
        program: &Program,
        patch: &Rc<Patch>,
        states: RenderStates,
        boxes: Range<usize>,
    ) {
        let stretch = if patch.form == Form::Relief { self.scene.camera().relief() } else { 1.0 };
        let nothing = (patch.origin(), patch.origin());
        let (low, high) = self.scene.selected_area().map_or(nothing, corners_of);
        let (low, high) = (patch.local(low), patch.local(high));
        program.use_uniform("origin", self.offset(patch.origin().extend(0.0)));
        let risen = patch.growth.get() * patch.restraint(self.scene.camera());
        program.use_uniform("stretch", vec2(stretch as f32, risen as f32));
        program.use_uniform("selected", vec4(low.x, low.y, high.x, high.y));
        let mesh = &self.painter.meshes[&Rc::as_ptr(patch)];
        mesh.draw_boxes(program, &self.painter.box_faces, self.viewport, states, boxes);
    }

    /// The selected building, showing through whatever stands before it.
    fn ghost(&self) {
        let (program, scene) = (&self.painter.buildings, self.scene);
        let Some(area) = scene.selected_area().filter(|_| !scene.is_on_foot()) else { return };
        let is_selected = |block: &Block| Some(&block.subject) == scene.selection();
        for patch in scene.patches.iter().filter(|patch| patch.form == Form::Buildings) {
            if patch.holds(corners_of(area).0)
                && let Some(first) = patch.blocks.iter().position(is_selected)
            {
                let tiers = patch.blocks[first..].iter().take_while(|block| is_selected(block));
                let behind = RenderStates { depth_test: DepthTest::Greater, ..LIGHT };
                program.use_uniform("opacity", 0.6_f32);
                self.draw_boxes(program, patch, behind, first..first + tiers.count());
            }
        }
    }

    fn arcs(&self) {
        let program = &self.painter.arc;
        for &[from, to] in &self.scene.arcs {
            self.begin(program);
            program.use_uniform("tint", colour(self.scene.theme().selection));
            program.use_uniform("from", self.offset(from));
            program.use_uniform("to", self.offset(to));
            program.use_vertex_attribute("corner", &self.painter.ribbon);
            program.draw_arrays(LIGHT, self.viewport, self.painter.ribbon.vertex_count());
        }
    }

    fn ground(&self) {
        let program = &self.painter.ground;
        self.begin(program);
        program.use_uniform("streetColour", colour(self.scene.theme().streets));
        program.use_uniform("relief", self.scene.camera().relief() as f32);
        let over = RenderStates { depth_test: DepthTest::LessOrEqual, ..LIGHT };
        let present = self.scene.patches.iter().map(|patch| (patch, 1.0, SOLID));
        let fading = self.scene.morph.fading().filter(|_| !self.scene.is_rushing());
        for (patch, opacity, states) in
            present.chain(fading.map(|(patch, left)| (patch, left, over)))
        {
            let Some(texture) = &self.painter.meshes[&Rc::as_ptr(patch)].ground else { continue };
            let Area { x, y, width, .. } = patch.area;
            program.use_uniform("origin", self.offset(patch.origin().extend(0.0)));
            program.use_uniform(
                "square",
                vec3(x % REGION_LOTS, y % REGION_LOTS, width).map(|n| n as f32),
            );
            program.use_uniform("cellsAcross", texture.width() as f32);
            program.use_uniform("opacity", opacity as f32);
            program.use_texture("cells", texture);
            self.quad(program, states);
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
        program.use_uniform_if_required("daylight", f32::from(self.scene.theme().daylight));
        program.use_uniform_if_required("hazeColour", colour(self.scene.theme().haze));
    }

    fn quad(&self, program: &Program, states: RenderStates) {
        program.use_vertex_attribute("corner", &self.painter.quad);
        program.draw_arrays(states, self.viewport, 6);
    }

    fn offset(&self, position: Position) -> Vec3 {
        (position - self.scene.camera().eye).map(|n| n as f32)
    }
}

fn colour(rgb: Rgb) -> Vec3 {
    rgb.map(|channel| f32::from(channel) / 255.0).into()
}
