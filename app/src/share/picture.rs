//! The view as a PNG: the canvas, with its labels and the data credit painted in.

use leptos::prelude::{document, window};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{CanvasRenderingContext2d, Element, HtmlAnchorElement, HtmlCanvasElement};

pub(super) fn save() -> Result<(), JsValue> {
    let map: HtmlCanvasElement =
        document().query_selector(".map > canvas")?.ok_or(JsValue::NULL)?.unchecked_into();
    let picture: HtmlCanvasElement = document().create_element("canvas")?.unchecked_into();
    picture.set_width(map.width());
    picture.set_height(map.height());
    let pen: CanvasRenderingContext2d =
        picture.get_context("2d")?.ok_or(JsValue::NULL)?.unchecked_into();
    pen.draw_image_with_html_canvas_element(&map, 0.0, 0.0)?;
    let scale = f64::from(map.width()) / f64::from(map.client_width());
    pen.scale(scale, scale)?;
    pen.set_text_align("center");
    pen.set_text_baseline("middle");
    let labels = document().query_selector_all(".map-label, .map-credit")?;
    for label in (0..labels.length()).filter_map(|index| labels.item(index)) {
        paint(&pen, label.unchecked_ref())?;
    }
    let link: HtmlAnchorElement = document().create_element("a")?.unchecked_into();
    link.set_href(&picture.to_data_url()?);
    link.set_download("cyberscape.png");
    link.click();
    Ok(())
}

fn paint(pen: &CanvasRenderingContext2d, label: &Element) -> Result<(), JsValue> {
    let style = window().get_computed_style(label)?.ok_or(JsValue::NULL)?;
    let (frame, mut text) =
        (label.get_bounding_client_rect(), label.text_content().unwrap_or_default());
    if style.get_property_value("text-transform")? == "uppercase" {
        text.make_ascii_uppercase();
    }
    pen.set_fill_style_str(&style.get_property_value("background-color")?);
    pen.fill_rect(frame.x(), frame.y(), frame.width(), frame.height());
    pen.set_fill_style_str(&style.get_property_value("color")?);
    let font = ["font-weight", "font-size", "font-family"]
        .map(|part| style.get_property_value(part).unwrap_or_default());
    pen.set_font(&font.join(" "));
    pen.fill_text_with_max_width(
        &text,
        frame.x() + frame.width() / 2.0,
        frame.y() + frame.height() / 2.0,
        frame.width(),
    )
}
