//! nmap's XML, and Cyberscape's own export. Both are lists of hosts with addresses and names.

use std::io::{self, BufRead};
use std::net::IpAddr;

use quick_xml::events::{BytesStart, Event};

use crate::{Error, Sighting, Sink, fields};

#[derive(Default)]
struct Host {
    line: u64,
    addresses: Vec<Option<IpAddr>>,
    names: Vec<String>,
    hits: u64,
    at_ms: Option<i64>,
    is_down: bool,
}

fn is_host(element: &str) -> bool {
    matches!(element, "host" | "building")
}

fn attribute(tag: &BytesStart, keys: &[&str]) -> Option<String> {
    let found = tag.attributes().flatten().find(|attribute| keys.contains(&attribute.key.0));
    found.map(|attribute| attribute.value.trim().into())
}

impl Host {
    fn open(tag: &BytesStart, line: u64) -> Self {
        Self {
            line,
            addresses: attribute(tag, &["address"])
                .iter()
                .map(|text| fields::address(text))
                .collect(),
            hits: attribute(tag, &["hits"]).and_then(|text| fields::count(&text)).unwrap_or(0),
            at_ms: attribute(tag, &["endtime", "last_seen", "last-seen"])
                .and_then(|text| fields::time_ms(&text)),
            ..Self::default()
        }
    }

    fn add(&mut self, tag: &BytesStart) {
        match tag.local_name().into_inner() {
            "status" => {
                self.is_down = attribute(tag, &["state"]).is_some_and(|state| state != "up")
            }
            "address" if attribute(tag, &["addrtype"]).as_deref() != Some("mac") => {
                self.addresses
                    .push(attribute(tag, &["addr"]).and_then(|text| fields::address(&text)));
            }
            "hostname" => self.names.extend(attribute(tag, &["name"])),
            _ => {}
        }
    }

    fn close(self, sink: &mut dyn Sink) -> io::Result<()> {
        for address in self.addresses.into_iter().filter(|_| !self.is_down) {
            if address.is_none() {
                sink.skip(self.line, "its address is not valid");
                continue;
            }
            let place = Sighting { name: None, address, hits: self.hits, at_ms: self.at_ms };
            fields::at_one_address(self.names.iter().map(String::as_str), place)
                .try_for_each(|seen| sink.see(self.line, seen))?;
        }
        Ok(())
    }
}

pub(crate) fn read(input: &mut dyn BufRead, sink: &mut dyn Sink) -> Result<(), Error> {
    let mut reader = quick_xml::Reader::from_reader(input);
    reader.config_mut().expand_empty_elements = true;
    let (mut buffer, mut line, mut depth) = (Vec::new(), 1, 0);
    let (mut host, mut is_in_name) = (None::<Host>, false);

    loop {
        line += memchr::memchr_iter(b'\n', &buffer).count() as u64;
        buffer.clear();
        match reader.read_event_into(&mut buffer) {
            Ok(Event::Start(tag)) => {
                depth += 1;
                is_in_name = tag.local_name().into_inner() == "name";
                match &mut host {
                    Some(host) => host.add(&tag),
                    None if is_host(tag.local_name().into_inner()) => {
                        host = Some(Host::open(&tag, line))
                    }
                    None => {}
                }
            }
            Ok(Event::Text(text)) if is_in_name => {
                host.iter_mut().for_each(|host| host.names.push(text.trim().into()));
            }
            Ok(Event::End(tag)) => {
                (depth, is_in_name) = (depth - 1, false);
                let closed = host.take_if(|_| is_host(tag.local_name().into_inner()));
                closed.map_or(Ok(()), |host| host.close(sink))?;
            }
            Ok(Event::Eof) if depth == 0 => return Ok(()),
            // An interrupted scan leaves such a file, and what it found is good.
            Ok(Event::Eof) | Err(quick_xml::Error::Syntax(_)) => {
                sink.skip(line, "the file ends in the middle of an element");
                sink.cut_off();
                return Ok(());
            }
            Err(quick_xml::Error::Io(error)) => {
                return Err(io::Error::new(error.kind(), error).into());
            }
            Err(error) => {
                sink.skip(line, &format!("nothing after it was read: {error}"));
                return Ok(());
            }
            Ok(_) => {}
        }
    }
}
