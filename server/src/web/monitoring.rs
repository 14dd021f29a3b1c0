//! What every process tells its operator: `/healthz`, `/metrics`, and a log line for each request.

use std::time::{Duration, Instant};

use app::server::Services;
use axum::Router;
use axum::extract::{MatchedPath, Request, State};
use axum::http::HeaderMap;
use axum::middleware::Next;
use axum::response::Response;
use axum::routing::get;
use metrics_exporter_prometheus::PrometheusBuilder;
use model::status::Figure;
use tokio_util::sync::CancellationToken;

use crate::api::ApiError;

const BUCKET_SECONDS: [f64; 6] = [0.005, 0.025, 0.1, 0.5, 2.5, 10.0];
/// Timings pile up in memory until they are counted into buckets.
const UPKEEP_EVERY: Duration = Duration::from_secs(5);

pub fn router(services: &Services, shutdown: &CancellationToken) -> anyhow::Result<Router> {
    let recorder = PrometheusBuilder::new().set_buckets(&BUCKET_SECONDS)?.install_recorder()?;
    let kept = recorder.clone();
    tokio::spawn(shutdown.clone().run_until_cancelled_owned(async move {
        loop {
            tokio::time::sleep(UPKEEP_EVERY).await;
            kept.run_upkeep();
        }
    }));
    let scrape = async move |State(services): State<Services>, headers: HeaderMap| {
        for Figure { name, label, value, .. } in
            services.status(&services.identify(&headers).await?).await?.figures
        {
            let name = format!("cyberscape_{name}");
            metrics::describe_gauge!(name.clone(), label);
            metrics::gauge!(name).set(value as f64);
        }
        Ok::<_, ApiError>(recorder.render())
    };
    let router =
        Router::new().route("/healthz", get(async || "ok\n")).route("/metrics", get(scrape));
    Ok(router.with_state(services.clone()))
}

/// Names the route and never the address, which can hold a sign-in code or a grant.
pub async fn observe(request: Request, next: Next) -> Response {
    let (method, route) =
        (request.method().clone(), request.extensions().get::<MatchedPath>().cloned());
    let started = Instant::now();
    let response = next.run(request).await;
    let (route, status) = (route.as_ref().map_or("page", MatchedPath::as_str), response.status());
    let seconds = started.elapsed().as_secs_f64();
    tracing::debug!(%method, route, status = status.as_u16(), seconds, "request");
    let labels = [("route", route.to_owned()), ("status", status.as_str().to_owned())];
    metrics::histogram!("cyberscape_request_seconds", &labels).record(seconds);
    response
}
