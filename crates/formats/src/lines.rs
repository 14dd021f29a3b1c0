//! Splits text into numbered lines, and turns a line that cannot be read into a report.

use std::io::{self, BufRead};

use crate::{Error, Sink};

/// No record is longer. What lies past this in a line is never held in memory.
pub(crate) const LONGEST_BYTES: usize = 1 << 20;

pub(crate) enum Fault {
    /// Of this line only.
    Skip(&'static str),
    Fatal(Error),
}

impl From<&'static str> for Fault {
    fn from(why: &'static str) -> Self {
        Self::Skip(why)
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::Fatal(error.into())
    }
}

/// Calls `visit` with each piece between two of `ends`, and the byte that ended it.
pub(crate) fn split(
    input: &mut dyn BufRead,
    ends: [u8; 2],
    mut visit: impl FnMut(&str, Option<u8>) -> Result<(), Error>,
) -> Result<(), Error> {
    let mut visit = |piece: &[u8], end| match str::from_utf8(piece) {
        Ok(piece) => visit(piece, end),
        // Only a piece that was cut at the limit can end inside a character.
        Err(_) => visit(&String::from_utf8_lossy(piece), end),
    };
    let mut started = Vec::new();
    let keep = |started: &mut Vec<u8>, more: &[u8]| {
        started.extend(&more[..more.len().min(LONGEST_BYTES - started.len())]);
    };
    loop {
        let buffer = input.fill_buf()?;
        if buffer.is_empty() {
            return if started.is_empty() { Ok(()) } else { visit(&started, None) };
        }
        let mut from = 0;
        for end in memchr::memchr2_iter(ends[0], ends[1], buffer) {
            if started.is_empty() {
                visit(&buffer[from..end], Some(buffer[end]))?;
            } else {
                keep(&mut started, &buffer[from..end]);
                visit(&started, Some(buffer[end]))?;
                started.clear();
            }
            from = end + 1;
        }
        keep(&mut started, &buffer[from..]);
        let used = buffer.len();
        input.consume(used);
    }
}

/// Calls `parse` on each line that is not blank. Returns whether the last line was ended.
pub(crate) fn each(
    input: &mut dyn BufRead,
    sink: &mut dyn Sink,
    mut parse: impl FnMut(u64, &str, &mut dyn Sink) -> Result<(), Fault>,
) -> Result<bool, Error> {
    let (mut number, mut last_end) = (0, Some(b'\n'));
    split(input, *b"\r\n", |line, end| {
        let is_rest_of_crlf = line.is_empty() && (last_end, end) == (Some(b'\r'), Some(b'\n'));
        last_end = end;
        number += u64::from(!is_rest_of_crlf);
        // DOS programs end a file with Ctrl-Z.
        let outcome = match line.trim_end_matches(|c: char| c.is_whitespace() || c == '\x1a') {
            "" => Ok(()),
            _ if line.len() >= LONGEST_BYTES => Err("it is longer than 1 MiB".into()),
            line => parse(number, line, sink),
        };
        match outcome {
            Ok(()) => {}
            Err(Fault::Fatal(error)) => return Err(error),
            Err(Fault::Skip(why)) => {
                sink.skip(number, why);
                if end.is_none() {
                    sink.cut_off();
                }
            }
        }
        Ok(())
    })?;
    Ok(last_end.is_some())
}
