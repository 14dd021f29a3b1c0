//! The browser calls that the map needs.

use gloo_net::http::Request;
use leptos::prelude::document;
use scene::{Frame, Layer, Point};
use wasm_bindgen::{Clamped, prelude::*};
use web_sys::{HtmlCanvasElement, ImageData, WebGl2RenderingContext};

/// A tile that takes longer counts as failed, and is asked for again.
const TILE_TIMEOUT_MS: u32 = 20_000;

#[wasm_bindgen]
extern "C" {
    type MediaQueryList;
    #[wasm_bindgen(js_name = matchMedia)]
    fn match_media(query: &str) -> MediaQueryList;
    #[wasm_bindgen(method, getter)]
    fn matches(this: &MediaQueryList) -> bool;

    type CanvasRenderingContext2D;
    #[wasm_bindgen(method, js_name = putImageData)]
    fn put_image_data(this: &CanvasRenderingContext2D, image: &ImageData, x: f64, y: f64);
}

pub(super) enum Refusal {
    SignedOut,
    /// A saved file does not hold the tile.
    Absent,
    Unavailable,
}

pub(super) fn now_ms() -> f64 {
    js_sys::Date::now()
}

pub(super) fn prefers_reduced_motion() -> bool {
    match_media("(prefers-reduced-motion: reduce)").matches()
}

/// The bars and panels over the map. All are placed against the window, as the canvas is.
pub(super) fn covers() -> Vec<Frame> {
    let mut frames = Vec::new();
    for class in ["top-bar", "panel", "map-guide", "map-compass", "map-modes"] {
        let found = document().get_elements_by_class_name(class);
        for element in (0..found.length()).filter_map(|index| found.item(index)) {
            let frame = element.get_bounding_client_rect();
            let (corner, size) =
                (Point::new(frame.x(), frame.y()), Point::new(frame.width(), frame.height()));
            frames.push(Frame { centre: corner + size / 2.0, size });
        }
    }
    frames
}

pub(super) fn webgl(canvas: &HtmlCanvasElement) -> Option<WebGl2RenderingContext> {
    // The renderer chooses when to antialias. The picture is kept so that it can be saved.
    let options = r#"{"alpha": false, "antialias": false, "preserveDrawingBuffer": true}"#;
    let options = js_sys::JSON::parse(options).ok()?;
    canvas.get_context_with_context_options("webgl2", &options).ok()??.dyn_into().ok()
}

pub(super) fn renderer_name(gl: &WebGl2RenderingContext) -> Option<String> {
    const UNMASKED_RENDERER: u32 = 0x9246;
    gl.get_extension("WEBGL_debug_renderer_info").ok()??;
    gl.get_parameter(UNMASKED_RENDERER).ok()?.as_string()
}

/// A `data:` address for a square image.
pub(super) fn image_url(side: u32, rgba: &[u8]) -> Option<String> {
    let canvas: HtmlCanvasElement = document().create_element("canvas").ok()?.unchecked_into();
    canvas.set_width(side);
    canvas.set_height(side);
    let image = ImageData::new_with_u8_clamped_array(Clamped(rgba), side).ok()?;
    let context: CanvasRenderingContext2D = canvas.get_context("2d").ok()??.unchecked_into();
    context.put_image_data(&image, 0.0, 0.0);
    canvas.to_data_url().ok()
}

pub(super) async fn fetch_tile(
    request: scene::Request,
    grant: Option<String>,
    saved: Option<crate::Saved>,
) -> Result<Vec<u8>, Refusal> {
    let (layer, query) = match request.layer {
        Layer::Base => ("base", String::new()),
        Layer::Commons => ("commons", String::new()),
        Layer::Paths => ("paths", String::new()),
        Layer::Mine => ("mine", String::new()),
        Layer::Granted => ("mine", format!("?grant={}", grant.unwrap_or_default())),
    };
    if let Some(saved) = saved {
        return saved.tile(&format!("{layer}/{}", request.id)).ok_or(Refusal::Absent);
    }
    let timeout = web_sys::AbortSignal::timeout_with_u32(TILE_TIMEOUT_MS);
    let url = format!("/api/v1/tiles/{layer}/{}{query}", request.id);
    let reply = Request::get(&url).abort_signal(Some(&timeout)).send().await;
    let reply = reply.map_err(|_| Refusal::Unavailable)?;
    match reply.status() {
        200 => reply.binary().await.map_err(|_| Refusal::Unavailable),
        401 => Err(Refusal::SignedOut),
        _ => Err(Refusal::Unavailable),
    }
}
