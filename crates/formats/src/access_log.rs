//! Access logs. A web server's (common or combined) says who called, and Squid's whom it called.

use std::io::BufRead;

use crate::fields::{self, Host};
use crate::{Error, Sighting, Sink, lines};

pub(crate) fn is_line(line: &str) -> bool {
    web_request(line).is_some() || squid_request(line).is_some()
}

pub(crate) fn read(input: &mut dyn BufRead, sink: &mut dyn Sink) -> Result<(), Error> {
    let mut clock = Clock::default();
    let is_ended = lines::each(input, sink, |number, line, sink| {
        if line.starts_with('#') {
            return Ok(());
        }
        if let Some((client, time)) = web_request(line) {
            sink.grows_from(line);
            return Ok(sink.see(number, Sighting { hits: 1, at_ms: clock.read(time), ..client })?);
        }
        let (at_ms, url, server) =
            squid_request(line).ok_or("it is not a line of an access log")?;
        sink.grows_from(line);
        // A tunnel's target is logged without a scheme.
        let host = match url.contains("://") {
            true => Host::of_url(url),
            false => Host::of_url(&format!("http://{url}")),
        };
        let mut seen = host.as_ref().ok_or("its request names no host")?.sighting();
        // Through a parent or sibling cache, the address logged is that cache's.
        if let Some(("DIRECT" | "HIER_DIRECT" | "ORIGINAL_DST" | "PINNED", address)) =
            server.split_once('/')
        {
            seen.address = fields::address(address).or(seen.address);
        }
        Ok(sink.see(number, Sighting { hits: 1, at_ms: Some(at_ms), ..seen })?)
    })?;
    if !is_ended {
        sink.cut_off();
    }
    Ok(())
}

/// The client, and the time between the brackets.
fn web_request(line: &str) -> Option<(Sighting<'_>, &str)> {
    let open = 1 + memchr::memchr(b'[', line.as_bytes().get(1..)?)?;
    let (time, request) = line[open + 1..].split_once(']')?;
    request.trim_start().starts_with('"').then_some(())?;
    // The client is first, or follows the virtual host. A forwarded one has a comma after it.
    let mut words = line[..open].split_whitespace().map(|word| word.trim_end_matches(','));
    let first = words.next()?;
    let address = (first.parse().ok())
        .or_else(|| words.next()?.parse().ok())
        .or_else(|| fields::address(first));
    let name = Some(first).filter(|name| address.is_none() && fields::is_name(name));
    let client = Sighting { name, address, ..Sighting::default() };
    (name.is_some() || address.is_some()).then_some((client, time))
}

/// The time, the URL, and the hierarchy code with the server's address.
fn squid_request(line: &str) -> Option<(i64, &str, &str)> {
    let mut words = line.split_ascii_whitespace();
    let at_ms = fields::time_ms(words.next()?)?;
    words.nth(2).filter(|result| result.contains('/'))?;
    Some((at_ms, words.nth(2)?, words.nth(1)?))
}

/// Reads `17/May/2015:10:05:03 +0000`. Neighbouring lines share a day, which is parsed once.
#[derive(Default)]
struct Clock {
    day: String,
    offset: String,
    midnight_ms: i64,
}

impl Clock {
    fn read(&mut self, time: &str) -> Option<i64> {
        self.read_common(time).or_else(|| fields::time_ms(time))
    }

    fn read_common(&mut self, time: &str) -> Option<i64> {
        let (day, clock, offset) = (time.get(..11)?, time.get(12..20)?, time.get(20..)?);
        if (day, offset) != (&self.day, &self.offset) {
            let midnight = format!("{day} 00:00{offset}");
            self.midnight_ms =
                jiff::Timestamp::strptime("%d/%b/%Y %H:%M %z", midnight).ok()?.as_millisecond();
            (self.day, self.offset) = (day.into(), offset.into());
        }
        let part = |at: usize| clock.get(at..at + 2)?.parse::<i64>().ok();
        Some(self.midnight_ms + ((part(0)? * 60 + part(3)?) * 60 + part(6)?) * 1000)
    }
}
