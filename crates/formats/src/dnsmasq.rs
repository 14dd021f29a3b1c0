//! dnsmasq's and Pi-hole's query logs. Only answers count, and other lines of a system log are
//! passed over.

use std::io::BufRead;

use crate::{Error, Sighting, Sink, fields, lines};

pub(crate) fn is_line(line: &str) -> bool {
    message(line).is_some()
}

fn message(line: &str) -> Option<&str> {
    let (tag, message) = line[line.find("dnsmasq")?..].split_once(": ")?;
    (!tag.contains(' ')).then_some(message)
}

pub(crate) fn read(input: &mut dyn BufRead, sink: &mut dyn Sink) -> Result<(), Error> {
    let mut answering = String::new();
    lines::each(input, sink, |number, line, sink| {
        let Some(message) = message(line) else { return Ok(()) };
        sink.grows_from(line);
        let Some((before, after)) = message.split_once(" is ") else {
            answering.clear();
            return Ok(());
        };
        let question = before.rsplit(' ').next().unwrap_or_default();
        let answer = after.split(' ').next().unwrap_or_default();
        let (name, address) = match (fields::address(question), fields::address(answer)) {
            (None, Some(address)) => (question, address),
            (Some(address), None) if fields::is_dotted_name(answer) => (answer, address),
            _ => return Ok(()),
        };
        // That is how a blocked name is answered.
        if address.is_unspecified() {
            return Ok(());
        }
        // One look-up is one hit, however many addresses answer it.
        let hits = u64::from(name == question && address.is_ipv4() && answering != name);
        if hits > 0 {
            name.clone_into(&mut answering);
        }
        let at_ms = line.split(' ').next().and_then(fields::time_ms);
        Ok(sink.see(number, Sighting { name: Some(name), address: Some(address), hits, at_ms })?)
    })
    .map(drop)
}
