//! Recognises a file's format from its content, and streams the names and addresses in it to a
//! [`Sink`]. It opens nothing itself, and its memory does not grow with the input.

mod access_log;
mod bookmarks;
mod dnsmasq;
mod fields;
mod json;
mod lines;
mod list;
mod recognise;
mod table;
mod xml;
mod zone;

use std::io::{self, BufReader, Read};
use std::net::IpAddr;

pub use fields::Host;

/// How much of a file's start decides its format.
const HEAD_BYTES: u64 = 256 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    AccessLog,
    Bookmarks,
    Dnsmasq,
    Json,
    JsonLines,
    List,
    Table { delimiter: u8 },
    Xml,
    Zone,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "The format of this file is not known. These are, plain or gzipped: browser history \
         (Firefox, Chrome, Safari), bookmarks, HAR, access logs (common, combined, Squid), hosts \
         files, lists of names or addresses, zone files, dnsmasq logs, nmap XML, zdns JSON lines, \
         CSV, and Cyberscape's own exports."
    )]
    UnknownFormat,
    #[error(
        "Line {0} has a name relative to the zone, but the file does not say which zone that is. \
         Give the zone's origin (--origin example.org)."
    )]
    NoOrigin(u64),
    #[error("The file could not be read: {0}.")]
    Io(#[from] io::Error),
}

/// A name, an address or both, as one record has them. The name is not checked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sighting<'a> {
    pub name: Option<&'a str>,
    pub address: Option<IpAddr>,
    pub hits: u64,
    pub at_ms: Option<i64>,
}

/// Lines count from 1. In JSON that is not one record a line, records are counted instead.
pub trait Sink {
    fn see(&mut self, line: u64, sighting: Sighting<'_>) -> io::Result<()>;
    fn skip(&mut self, line: u64, why: &str);
    /// Something that was assumed, which the user should hear of.
    fn note(&mut self, text: String);
    /// The file is of a kind that grows at its end, and this is a record of it. The first such
    /// record tells it from other files.
    fn grows_from(&mut self, record: &str);
    /// The file ends in the middle of a record.
    fn cut_off(&mut self);
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Hints<'a> {
    /// For a zone file with no `$ORIGIN`.
    pub origin: Option<&'a str>,
    pub file_name: &'a str,
}

/// Text is UTF-8, or UTF-16 with a byte order mark.
pub fn read(input: impl Read, hints: Hints<'_>, sink: &mut dyn Sink) -> Result<Format, Error> {
    let mut text = encoding_rs_io::DecodeReaderBytesBuilder::new()
        .encoding(Some(encoding_rs::UTF_8))
        .bom_override(true)
        .strip_bom(true)
        .build(input);
    let mut head = Vec::new();
    text.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
    let format = recognise::format(&String::from_utf8_lossy(&head)).ok_or(Error::UnknownFormat)?;
    let text = &mut BufReader::with_capacity(128 << 10, head.as_slice().chain(text));
    match format {
        Format::AccessLog => access_log::read(text, sink),
        Format::Bookmarks => bookmarks::read(text, sink),
        Format::Dnsmasq => dnsmasq::read(text, sink),
        Format::Json => json::read_document(text, sink),
        Format::JsonLines => json::read_lines(text, sink),
        Format::List => list::read(text, sink),
        Format::Table { delimiter } => table::read(text, delimiter, sink),
        Format::Xml => xml::read(text, sink),
        Format::Zone => zone::read(text, hints, sink),
    }?;
    Ok(format)
}
