//! Reads a reply's body within its limits, and undoes its content codings.

use std::io::{self, Read};

use bytes::Bytes;
use flate2::bufread::{DeflateDecoder, GzDecoder, ZlibDecoder};
use http::header::{CONTENT_ENCODING, TRANSFER_ENCODING};
use http::{HeaderMap, Version};

use super::error::is_end_of_stream;
use super::{FetchError, Limits};

pub(super) const ACCEPTED_CODINGS: &str = "gzip, deflate, br, zstd";

/// Servers that compress twice exist; more layers than that only cost time.
const MOST_CODINGS: usize = 3;
/// RFC 9659 caps the window of `zstd` in HTTP at 8 MB, which bounds the decoder's memory.
const ZSTD_WINDOW_LOG: u32 = 23;
/// A guess at how far pages shrink, so that most are decompressed without reallocating.
const USUAL_RATIO: usize = 6;

pub(super) async fn read(
    response: &mut reqwest::Response,
    limits: &Limits,
) -> Result<Bytes, FetchError> {
    let too_large = FetchError::TooLarge(limits.body_bytes);
    let announced = response.content_length().unwrap_or(0);
    if announced > limits.body_bytes as u64 {
        return Err(too_large);
    }
    let mut body = Vec::with_capacity(announced as usize);
    let ends_at_close = response.version() <= Version::HTTP_11
        && response.content_length().is_none()
        && !response.headers().contains_key(TRANSFER_ENCODING);
    loop {
        let chunk = match tokio::time::timeout(limits.idle, response.chunk()).await {
            Ok(Ok(Some(chunk))) => chunk,
            Ok(Ok(None)) => break,
            // Many small servers close TLS without saying so first, and browsers accept that.
            Ok(Err(error)) if ends_at_close && is_end_of_stream(&error) => break,
            Ok(Err(_)) => return Err(FetchError::CutOff),
            Err(_) => return Err(FetchError::Silent(limits.idle)),
        };
        if body.len() + chunk.len() > limits.body_bytes {
            return Err(too_large);
        }
        body.extend_from_slice(&chunk);
    }
    decode(body, response.headers(), limits.body_bytes).map(Bytes::from)
}

fn decode(mut body: Vec<u8>, headers: &HeaderMap, limit: usize) -> Result<Vec<u8>, FetchError> {
    let lines = headers.get_all(CONTENT_ENCODING).iter().filter_map(|line| line.to_str().ok());
    let mut layers = 0;
    for coding in lines.flat_map(|line| line.split(',')).rev() {
        if body.is_empty() {
            break;
        }
        let coding = coding.trim().to_ascii_lowercase();
        let mut output = Output { bytes: Vec::new(), expected: body.len() * USUAL_RATIO, limit };
        let outcome = match coding.as_str() {
            "gzip" | "x-gzip" => gunzip(&body, &mut output),
            "deflate" if has_zlib_header(&body) => output.fill(ZlibDecoder::new(&body[..])),
            // Some servers leave out the zlib wrapper, and browsers accept that.
            "deflate" => output.fill(DeflateDecoder::new(&body[..])),
            "br" => output.fill(brotli::Decompressor::new(&body[..], 16 * 1024)),
            "zstd" => unzstd(&body, &mut output),
            // `identity`, and mistakes such as `UTF-8` or `none`, which browsers ignore too.
            _ => continue,
        };
        if output.bytes.len() > limit {
            return Err(FetchError::TooLarge(limit));
        }
        outcome.map_err(|_| FetchError::Damaged(coding))?;
        (body, layers) = (output.bytes, layers + 1);
        if layers > MOST_CODINGS {
            return Err(FetchError::CompressedTooOften(MOST_CODINGS));
        }
    }
    Ok(body)
}

/// Decompressed bytes, which stop one past the limit.
struct Output {
    bytes: Vec<u8>,
    expected: usize,
    limit: usize,
}

impl Output {
    fn fill(&mut self, decoder: impl Read) -> io::Result<()> {
        let room = self.limit.saturating_add(1) - self.bytes.len();
        self.bytes.reserve(std::mem::take(&mut self.expected).min(room));
        decoder.take(room as u64).read_to_end(&mut self.bytes).map(drop)
    }
}

/// Reads every member, and ignores the stray bytes that some servers print after the last.
fn gunzip(mut input: &[u8], output: &mut Output) -> io::Result<()> {
    loop {
        output.fill(GzDecoder::new(&mut input))?;
        if output.bytes.len() > output.limit || !input.starts_with(&[0x1f, 0x8b]) {
            return Ok(());
        }
    }
}

fn unzstd(input: &[u8], output: &mut Output) -> io::Result<()> {
    let mut decoder = zstd::Decoder::with_buffer(input)?;
    decoder.window_log_max(ZSTD_WINDOW_LOG)?;
    output.fill(decoder)
}

/// RFC 1950, section 2.2: method 8, and two bytes that make a multiple of 31.
fn has_zlib_header(body: &[u8]) -> bool {
    matches!(body, [method, flags, ..]
        if method & 0x0f == 8 && u16::from_be_bytes([*method, *flags]).is_multiple_of(31))
}
