//! A page's declared price over time, as steps: a price holds until the next version.

use std::fmt::Write;

use leptos::prelude::*;
use model::rules::Amount;
use model::watch::Version;

use super::summary::offer_in_words;
use crate::ui::{When, use_clock};

const WIDTH: f64 = 1000.0;
const HEIGHT: f64 = 120.0;
const MARGIN: f64 = 8.0;

/// `versions` come newest first. Draws nothing for a page without a price.
#[component]
pub fn PriceChart(versions: Vec<Version>) -> impl IntoView {
    let price = |version: &Version| Some((version.at, version.offer.as_ref()?.price?));
    let points: Vec<_> = versions.iter().rev().filter_map(price).collect();
    let latest = offer_in_words(versions.first()?.offer.as_ref()?);
    let (start, _) = *points.first()?;
    let (lowest, highest) =
        (points.iter().map(|point| point.1).min()?, points.iter().map(|point| point.1).max()?);
    let end = untrack(|| use_clock().now()).max(points.last()?.0);
    let span = end.since(start).as_secs_f64().max(1.0);
    let y = |price: Amount| match f64::from(highest) - f64::from(lowest) {
        0.0 => HEIGHT / 2.0,
        range => MARGIN + (HEIGHT - 2.0 * MARGIN) * (f64::from(highest) - f64::from(price)) / range,
    };
    let mut path = format!("M0 {}", y(points[0].1) as i32);
    for (at, price) in &points {
        // The last price keeps a stretch of its own, even when it is brand new.
        _ = write!(
            path,
            "H{}V{}",
            (at.since(start).as_secs_f64() / span * WIDTH * 0.96) as i32,
            y(*price) as i32
        );
    }
    let range = format!("Lowest {lowest}, highest {highest}");
    Some(view! {
        <section class="card">
            <header><h2>"Price: "{latest}</h2><span class="muted">{range.clone()}</span></header>
            <svg class="price-chart" role="img" aria-label=range viewBox="0 0 1000 120" preserveAspectRatio="none">
                <path class="area" d=format!("{path}H1000V120H0Z") />
                <path d=format!("{path}H1000") />
            </svg>
            <header class="muted"><When at=start /><span>"now"</span></header>
        </section>
    })
}
