//! Hosts files, and plain lists with one name, address or URL on each line.

use std::io::BufRead;

use crate::fields::{self, Host};
use crate::{Error, Sighting, Sink, lines};

fn words(line: &str) -> impl Iterator<Item = &str> + Clone {
    line.split('#').next().unwrap_or_default().split_whitespace()
}

pub(crate) fn is_line(line: &str) -> bool {
    let mut words = words(line);
    match words.next().and_then(Host::of_text) {
        Some(Host::Address(_)) => words.all(fields::is_name),
        Some(Host::Name(_)) => words.next().is_none(),
        None => false,
    }
}

pub(crate) fn read(input: &mut dyn BufRead, sink: &mut dyn Sink) -> Result<(), Error> {
    lines::each(input, sink, |number, line, sink| {
        let mut words = words(line);
        let Some(first) = words.next() else { return Ok(()) };
        match Host::of_text(first) {
            Some(Host::Address(address)) => {
                let place = Sighting { address: Some(address), ..Sighting::default() };
                Ok(fields::at_one_address(words, place)
                    .try_for_each(|seen| sink.see(number, seen))?)
            }
            Some(host) if words.next().is_none() => Ok(sink.see(number, host.sighting())?),
            _ => Err("it is neither an address with its names, nor one name".into()),
        }
    })
    .map(drop)
}
