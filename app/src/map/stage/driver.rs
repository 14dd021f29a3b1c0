//! Runs the scene: fetches its tiles, and draws a frame only when something has changed. Moving
//! frames are as rough as the machine needs; a view at rest is drawn once more, at its best.

use std::time::Duration;

use atlas::Viewpoint;
use leptos::{prelude::*, task::spawn_local};
use model::city::Pose;
use scene::{Gestures, Layer, Pacer, Point, Quality, Renderer, Request, Scene, Theme};
use web_sys::{HtmlCanvasElement, WebGl2RenderingContext};

use super::{
    browser::{self, Refusal, now_ms},
    overlay::Readout,
    presence::Presence,
};
use crate::Saved;
use crate::map::{MapHandle, handle::Destination};

/// The camera counts as resting after this long.
const REST_MS: f64 = 150.0;
/// While tiles stream into a resting view, it is redrawn no more often than this.
const STREAMING_GAP_MS: f64 = 400.0;
/// Safari refuses more than 100 changes of address in 30 seconds.
const LINK_GAP_MS: f64 = 350.0;
/// Denser screens than this gain nothing that can be seen.
const PIXEL_RATIO_LIMIT: f64 = 2.0;

/// Does nothing before it is started, and after its component is gone.
#[derive(Clone, Copy)]
pub(super) struct Driver(StoredValue<Option<Running>, LocalStorage>);

pub(super) struct Running {
    pub scene: Scene,
    pub gestures: Gestures,
    pub canvas: HtmlCanvasElement,
    /// Keeps full resolution however slow frames are.
    pub keeps_sharp: bool,
    pub presence: Option<Presence>,
    pub pose: Pose,
    is_pose_owed: bool,
    saved: Option<Saved>,
    gl: WebGl2RenderingContext,
    /// `None` while the context is lost.
    renderer: Option<Renderer>,
    pacer: Pacer,
    map: MapHandle,
    readout: Readout,
    trouble: RwSignal<Option<&'static str>>,
    layers: Vec<Layer>,
    grant: Option<String>,

    frame_requested: bool,
    retry: Option<TimeoutHandle>,
    /// The scene has changed since it was drawn.
    outdated: bool,
    drawn: Option<(Viewpoint, Quality)>,
    /// When the last frame began, if it asked for this one.
    previous_frame_ms: Option<f64>,
    drawn_ms: f64,
    moved_ms: f64,
    linked_ms: f64,
    covers_ms: f64,
}

impl Driver {
    pub(super) fn idle() -> Self {
        Self(StoredValue::new_local(None))
    }

    /// False if the browser cannot draw the map.
    pub(super) fn start(
        self,
        canvas: HtmlCanvasElement,
        map: MapHandle,
        readout: Readout,
        trouble: RwSignal<Option<&'static str>>,
        theme: Theme,
        saved: Option<Saved>,
    ) -> bool {
        let Some(gl) = browser::webgl(&canvas) else { return false };
        let Some(renderer) = renderer(&gl) else { return false };
        let pacer = Pacer::for_renderer(&browser::renderer_name(&gl).unwrap_or_default());
        let camera = map.link.read().camera;
        let scene = Scene::new(size_of(&canvas), camera, theme, browser::prefers_reduced_motion());
        self.0.set_value(Some(Running {
            scene,
            gestures: Gestures::default(),
            canvas,
            keeps_sharp: false,
            presence: None,
            pose: Pose::default(),
            is_pose_owed: false,
            saved,
            gl,
            renderer: Some(renderer),
            pacer,
            map,
            readout,
            trouble,
            layers: Vec::new(),
            grant: None,

            frame_requested: false,
            retry: None,
            outdated: true,
            drawn: None,
            previous_frame_ms: None,
            drawn_ms: 0.0,
            moved_ms: 0.0,
            linked_ms: 0.0,
            covers_ms: 0.0,
        }));
        true
    }

    pub(super) fn with<T>(self, act: impl FnOnce(&mut Running) -> T) -> Option<T> {
        self.0.try_update_value(|running| running.as_mut().map(act)).flatten()
    }

    /// Changes the scene, and sees that the change is drawn.
    pub(super) fn change(self, act: impl FnOnce(&mut Scene)) {
        self.with(|running| {
            act(&mut running.scene);
            running.mark_ready(false);
            self.request_frame(running);
        });
    }

    /// A change by the user's own hand, which ends following and pauses a tour.
    pub(super) fn steer(self, act: impl FnOnce(&mut Scene)) {
        if let Some((map, readout)) = self.with(|running| (running.map, running.readout)) {
            map.steered.notify();
            readout.followed.maybe_update(|followed| followed.take().is_some());
        }
        self.change(act);
    }

    pub(super) fn fly(self, destination: Destination) {
        self.change(|scene| match destination {
            Destination::Subject(subject) => scene.fly_to(subject),
            Destination::View(view) => scene.fly(view),
            Destination::Passing(view) => scene.chase(view),
        });
    }

    pub(super) fn set_layers(self, signed_in: bool, grant: Option<String>) {
        self.with(|running| {
            let layers = [
                (Layer::Commons, true),
                (Layer::Mine, signed_in),
                (Layer::Granted, grant.is_some()),
            ];
            running.layers =
                layers.into_iter().filter_map(|(layer, shown)| shown.then_some(layer)).collect();
            running.scene.set_layers(running.layers.clone());
            running.grant = grant;
        });
        self.change(Scene::refresh_places);
    }

    pub(super) fn lose_context(self) {
        self.with(|running| (running.renderer, running.outdated) = (None, true));
        self.change(|_| ());
    }

    pub(super) fn restore_context(self) {
        self.with(|running| running.renderer = renderer(&running.gl));
        self.change(|_| ());
    }

    fn request_frame(self, running: &mut Running) {
        if !std::mem::replace(&mut running.frame_requested, true) {
            request_animation_frame(move || _ = self.with(|running| self.frame(running)));
        }
    }

    fn frame(self, running: &mut Running) {
        let now = now_ms();
        running.frame_requested = false;
        running.step(now);
        for request in running.scene.take_requests(now) {
            let load = self.load(request, running.grant.clone(), running.saved.clone());
            // Starting a download takes a good part of a frame's time, so the picture goes first.
            set_timeout(move || spawn_local(load), Duration::ZERO);
        }
        running.report();
        if running.is_busy() {
            running.previous_frame_ms = Some(now);
            return self.request_frame(running);
        }
        if let Some(timer) = running.retry.take() {
            timer.clear();
        }
        if let Some(due_ms) = running.scene.next_retry_ms() {
            let wake = move || _ = self.with(|running| self.request_frame(running));
            running.retry =
                set_timeout_with_handle(wake, Duration::from_millis((due_ms - now) as u64)).ok();
        }
    }

    async fn load(self, request: Request, grant: Option<String>, saved: Option<Saved>) {
        let reply = browser::fetch_tile(request, grant, saved).await;
        self.with(|running| {
            if matches!(reply, Err(Refusal::SignedOut)) && request.layer == Layer::Mine {
                running.layers.retain(|&layer| layer != request.layer);
                running.scene.set_layers(running.layers.clone());
            }
            match reply {
                Err(Refusal::Absent) => running.scene.forgo(request),
                reply => running.scene.settle(request, reply.as_deref().ok(), now_ms()),
            }
            self.request_frame(running);
        });
    }
}

impl Running {
    fn step(&mut self, now: f64) {
        let previous_ms = self.previous_frame_ms.take();
        let frame_ms = previous_ms.map_or(16.0, |previous| (now - previous).max(0.0));
        let size = size_of(&self.canvas);
        let resized = size != self.scene.camera().size;
        self.scene.resize(size);
        if previous_ms.is_none() || (now - self.covers_ms).abs() >= REST_MS {
            self.scene.set_covers(browser::covers());
            self.covers_ms = now;
        }
        self.scene.set_hurried(self.pacer.quality().resolution < 1.0);
        let (was_on_foot, was_morphing) = (self.scene.is_on_foot(), self.scene.is_morphing());
        self.outdated |= self.scene.advance(frame_ms);
        if was_on_foot != self.scene.is_on_foot() {
            self.scene.refresh(Layer::Paths);
        }
        self.tell_pose(now);

        let view = self.scene.camera().view;
        let moved = resized
            || was_morphing
            || self.scene.is_morphing()
            || self.drawn.is_some_and(|(drawn, _)| drawn != view);
        if moved {
            if previous_ms == Some(self.moved_ms) {
                self.pacer.record(frame_ms);
            }
            self.moved_ms = now;
        }
        let resting = (now - self.moved_ms).abs() >= REST_MS && !self.gestures.is_pressed();
        let sharp = self.is_sharp();
        if resting && !self.scene.is_loading() && (self.outdated || !sharp) {
            self.draw(Quality::BEST, now);
            self.renderer.iter_mut().for_each(Renderer::rest);
            self.publish_view(now);
        } else if moved || (self.outdated && (now - self.drawn_ms).abs() >= STREAMING_GAP_MS) {
            let rough = if self.keeps_sharp { Quality::FULL } else { self.pacer.quality() };
            self.draw(if sharp && resting { Quality::BEST } else { rough }, now);
        }
        let linked = self.map.link.read_untracked().camera == Some(view);
        // A change of address costs the browser a frame, and nobody links to the middle of a flight.
        let is_due = !self.scene.is_flying() && (now - self.linked_ms).abs() >= LINK_GAP_MS;
        if !linked && (resting || is_due) {
            self.publish_view(now);
        }
    }

    fn tell_pose(&mut self, now: f64) {
        if let Some(building) = self.scene.take_entered() {
            self.map.select(Some(building.clone()));
            self.pose.opened = Some(building);
        }
        // The line of a flight would point at where it lands, which may be a place of one's own.
        if !self.scene.is_flying() {
            self.pose.at = Some(self.scene.camera().view);
        }
        self.is_pose_owed =
            self.presence.as_mut().is_some_and(|presence| presence.tell(&self.pose, now));
        self.pose.opened.take_if(|_| !self.is_pose_owed);
    }

    fn draw(&mut self, quality: Quality, now: f64) {
        (self.outdated, self.drawn_ms) = (false, now);
        self.drawn = Some((self.scene.camera().view, quality));
        let Some(renderer) = self.renderer.as_mut().filter(|_| !self.gl.is_context_lost()) else {
            self.outdated = true;
            return;
        };
        let scale = window().device_pixel_ratio().min(PIXEL_RATIO_LIMIT) * quality.resolution;
        let size = self.scene.camera().size.map(|css_px| (css_px * scale).ceil() as u32);
        if (self.canvas.width(), self.canvas.height()) != (size.x, size.y) {
            self.canvas.set_width(size.x);
            self.canvas.set_height(size.y);
        }
        renderer.draw(&self.scene, quality, size.x, size.y);
        self.readout.show(&self.scene, quality == Quality::BEST && !self.scene.is_moving());
    }

    fn publish_view(&mut self, now: f64) {
        self.linked_ms = now;
        self.map.link.write().camera = Some(self.scene.camera().view);
    }

    fn is_sharp(&self) -> bool {
        self.drawn.is_some_and(|(_, quality)| quality == Quality::BEST)
    }

    /// Whether another frame is due even if no tile arrives and nothing is touched.
    fn is_busy(&self) -> bool {
        let unlinked = self.map.link.read_untracked().camera != Some(self.scene.camera().view);
        let unfinished = self.outdated || !(self.is_sharp() || self.scene.is_loading());
        self.scene.is_moving()
            || self.scene.is_morphing()
            || self.is_pose_owed
            || unlinked
            || (unfinished && self.renderer.is_some())
    }

    fn report(&self) {
        let base_missing = self.scene.is_failing(Layer::Base);
        let trouble = if self.renderer.is_none() {
            Some(
                "The browser has taken the graphics away. The map returns when it gives them back.",
            )
        } else if base_missing {
            Some("Part of the map could not be loaded. Trying again.")
        } else if self.layers.iter().any(|&layer| self.scene.is_failing(layer)) {
            Some(
                "Buildings are missing, because the server or its database is not answering. Trying again.",
            )
        } else {
            None
        };
        if self.trouble.get_untracked() != trouble {
            self.trouble.set(trouble);
        }
        self.mark_ready(
            !(self.is_busy() || self.outdated || self.scene.is_loading() || base_missing),
        );
    }

    /// Set at once, not through a signal, so that it is never true of a view that has been left.
    fn mark_ready(&self, ready: bool) {
        _ = self.canvas.set_attribute("data-ready", if ready { "true" } else { "false" });
    }
}

fn renderer(gl: &WebGl2RenderingContext) -> Option<Renderer> {
    let report = |error: &_| leptos::logging::error!("The map's shaders were refused: {error}");
    Renderer::from_webgl(gl.clone()).inspect_err(report).ok()
}

fn size_of(canvas: &HtmlCanvasElement) -> Point {
    Point::new(canvas.client_width().max(1).into(), canvas.client_height().max(1).into())
}
