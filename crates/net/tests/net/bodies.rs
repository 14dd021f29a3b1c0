//! Compression, and bodies that are too large, too slow or incomplete.

use std::io::Read;
use std::time::Duration;

use flate2::Compression;
use flate2::read::{DeflateEncoder, GzEncoder, ZlibEncoder};
use net::testing::{Ending, Page};
use net::{FetchError, Limits, Request};

use crate::Rig;

fn text() -> Vec<u8> {
    (0..3000).flat_map(|line| format!("line {line}\n").into_bytes()).collect()
}

fn drain(mut encoder: impl Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    encoder.read_to_end(&mut bytes).unwrap();
    bytes
}

fn gzip(plain: &[u8]) -> Vec<u8> {
    drain(GzEncoder::new(plain, Compression::fast()))
}

fn every_coding(plain: &[u8]) -> [(&'static str, Vec<u8>); 6] {
    let zstd = zstd::encode_all(plain, 1).unwrap();
    [
        ("gzip", gzip(plain)),
        ("deflate", drain(ZlibEncoder::new(plain, Compression::fast()))),
        ("deflate", drain(DeflateEncoder::new(plain, Compression::fast()))),
        ("br", drain(brotli::CompressorReader::new(plain, 4096, 2, 20))),
        ("zstd, GZIP", gzip(&zstd)),
        ("zstd", zstd),
    ]
}

async fn body_of(page: Page, limits: Limits) -> Result<Vec<u8>, FetchError> {
    let rig = Rig::start().await;
    rig.origin.set("/", page);
    rig.fetcher.fetch(&Request { limits, ..rig.request("/") }).await.map(|reply| reply.body.into())
}

async fn decoded(coding: &str, body: Vec<u8>, body_bytes: usize) -> Result<Vec<u8>, FetchError> {
    let limits = Limits { body_bytes, ..Limits::default() };
    body_of(Page::html(body).header("Content-Encoding", coding), limits).await
}

#[tokio::test]
async fn every_coding_is_read_up_to_the_limit_and_no_further() {
    let size = text().len();
    for (coding, body) in every_coding(&text()).into_iter().chain([("UTF-8", text())]) {
        assert_eq!(decoded(coding, body.clone(), size).await, Ok(text()), "{coding}");
        assert_eq!(decoded(coding, body, size - 1).await, Err(FetchError::TooLarge(size - 1)));
    }
}

#[tokio::test]
async fn three_layers_are_unpacked_and_a_fourth_is_an_error() {
    for (layers, outcome) in [(3, Ok(text())), (4, Err(FetchError::CompressedTooOften(3)))] {
        let body = (0..layers).fold(text(), |body, _| gzip(&body));
        assert_eq!(decoded(&vec!["gzip"; layers].join(", "), body, 1 << 20).await, outcome);
    }
}

#[tokio::test]
async fn half_a_compressed_body_is_an_error() {
    for (coding, mut body) in every_coding(&text()) {
        body.truncate(body.len() / 2);
        let outcome = decoded(coding, body, 1 << 20).await.map(|body| body.len());
        assert!(matches!(outcome, Err(FetchError::Damaged(_))), "{coding}: {outcome:?}");
    }
}

#[tokio::test]
async fn gzip_members_are_joined_and_stray_bytes_after_them_ignored() {
    let body = [gzip(b"one "), gzip(b"two"), b"\n<!-- cached -->".to_vec()].concat();
    assert_eq!(decoded("gzip", body, 1000).await.unwrap(), b"one two");
}

#[tokio::test]
async fn each_way_of_not_finishing_has_its_own_error() {
    let short = Duration::from_millis(300);
    let usual = Limits::default();
    for (ending, limits, expected) in [
        (Ending::CutOff, usual, FetchError::CutOff),
        (Ending::Stalls, Limits { idle: short, ..usual }, FetchError::Silent(short)),
        (Ending::Endless(short / 5), Limits { total: short, ..usual }, FetchError::TooSlow(short)),
        (
            Ending::Endless(Duration::ZERO),
            Limits { body_bytes: 100_000, ..usual },
            FetchError::TooLarge(100_000),
        ),
    ] {
        assert_eq!(body_of(Page::html(text()).ending(ending), limits).await, Err(expected));
    }
}
