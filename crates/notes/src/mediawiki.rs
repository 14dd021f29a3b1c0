//! Reads a MediaWiki export of any schema version, one revision at a time.

use std::io::{BufRead, BufReader, Read};

use encoding_rs::{UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;
use model::{Problem, Timestamp};
use quick_xml::events::Event;

use crate::revision::one_line;
use crate::{Result, TEXT_LIMIT_BYTES, title, xml};

const BUFFER_BYTES: usize = 256 << 10;

#[derive(Default)]
pub(crate) struct Entry {
    pub title: String,
    pub author: String,
    pub at: Timestamp,
    pub comment: String,
    /// `None` if the export withholds it.
    pub text: Option<String>,
}

pub(crate) struct Export {
    reader: quick_xml::Reader<Box<dyn BufRead + Send>>,
    buffer: Vec<u8>,
    /// Of the open elements, such as `/mediawiki/page`.
    path: String,
    title: String,
    has_ended: bool,
    /// The host that it was exported from.
    pub wiki: String,
    pub pages: u64,
}

fn unreadable(why: impl std::fmt::Display) -> Problem {
    Problem::invalid("file", format!("The file is not a whole MediaWiki export: {why}."))
}

impl Export {
    pub fn open(file: impl Read + Send + 'static) -> Result<Self> {
        let mut file = BufReader::with_capacity(BUFFER_BYTES, file);
        let encoding = match file.fill_buf().map_err(unreadable)? {
            [0xff, 0xfe, ..] | [b'<', 0, ..] => Some(UTF_16LE),
            [0xfe, 0xff, ..] | [0, b'<', ..] => Some(UTF_16BE),
            [0x1f, 0x8b, ..] | [b'B', b'Z', b'h', ..] | [b'7', b'z', ..] => {
                return Err(unreadable("it is compressed, so unpack it first"));
            }
            _ => None,
        };
        let input: Box<dyn BufRead + Send> = match encoding {
            None => Box::new(file),
            _ => Box::new(BufReader::new(
                DecodeReaderBytesBuilder::new().encoding(encoding).build(file),
            )),
        };
        let (buffer, path, title, has_ended, pages) = Default::default();
        let (reader, wiki) = (quick_xml::Reader::from_reader(input), "mediawiki".into());
        Ok(Self { reader, buffer, path, title, has_ended, wiki, pages })
    }

    pub fn next(&mut self) -> Result<Option<Entry>> {
        let (mut entry, mut value, mut is_withheld) = (Entry::default(), String::new(), false);
        loop {
            self.buffer.clear();
            let position = self.reader.buffer_position();
            let event = self.reader.read_event_into(&mut self.buffer);
            let event =
                event.map_err(|error| unreadable(format!("{error}, after byte {position}")))?;
            match &event {
                Event::Start(tag) | Event::Empty(tag) => {
                    let name = tag.name().0.rsplit(':').next().unwrap_or_default();
                    if self.path.is_empty() && name != "mediawiki" {
                        return Err(unreadable(format!("it starts with <{}>", one_line(name))));
                    }
                    self.path.extend(["/", name]);
                    is_withheld =
                        name == "text" && matches!(tag.try_get_attribute("deleted"), Ok(Some(_)));
                    value.clear();
                }
                Event::Eof if self.has_ended && self.path.is_empty() => return Ok(None),
                Event::Eof => return Err(unreadable("it ends before </mediawiki>")),
                other => value.push_str(&xml::characters(other).unwrap_or_default()),
            }
            let is_in_revision = self.path.starts_with("/mediawiki/page/revision/");
            if is_in_revision && value.len() > TEXT_LIMIT_BYTES {
                return Err(Problem::invalid(
                    "file",
                    format!("A revision of “{}” is larger than 4 MiB.", self.title),
                ));
            }
            if !matches!(event, Event::End(_) | Event::Empty(_)) {
                continue;
            }
            let closed = self.path.strip_prefix("/mediawiki").unwrap_or_default();
            let is_complete = closed == "/page/revision";
            match closed {
                "" => self.has_ended = true,
                "/siteinfo/base" => {
                    let base = net::Url::parse(value.trim()).ok();
                    self.wiki = one_line(
                        base.as_ref().and_then(|url| url.host_str()).unwrap_or("mediawiki"),
                    );
                }
                "/page" => self.pages += 1,
                "/page/title" => self.title = title::parse(&value)?,
                "/page/revision/timestamp" => {
                    entry.at = humantime::parse_rfc3339_weak(value.trim())
                        .map(Timestamp::from)
                        .unwrap_or_default();
                }
                "/page/revision/contributor/username" | "/page/revision/contributor/ip" => {
                    entry.author = one_line(&value)
                }
                "/page/revision/comment" => entry.comment = one_line(&value),
                "/page/revision/text" if !is_withheld => {
                    entry.text = Some(std::mem::take(&mut value))
                }
                _ => {}
            }
            self.path.truncate(self.path.rfind('/').unwrap_or(0));
            if is_complete {
                if entry.author.is_empty() {
                    entry.author = "unknown".into();
                }
                return Ok(Some(Entry { title: title::parse(&self.title)?, ..entry }));
            }
        }
    }

    /// Bytes read so far, counted in UTF-8.
    pub fn position(&self) -> u64 {
        self.reader.buffer_position()
    }
}
