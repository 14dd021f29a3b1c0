//! Opens a file, unpacks it, and hands it to the reader for its kind. All of it blocks.

use std::fs::File;
use std::io::{self, Read};

use flate2::read::MultiGzDecoder;
use formats::Hints;
use model::Problem;
use tokio_util::sync::CancellationToken;

use super::collect::{Collector, Contents};
use super::{Import, STILL_WRITTEN, Stage, history, scratch_failed};
use crate::Reporter;

/// Tells how far reading has come, and ends it when nobody waits for it any more.
struct Metered {
    file: File,
    done: u64,
    size: u64,
    reporter: Reporter,
    stop: CancellationToken,
}

impl Read for Metered {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.stop.is_cancelled() {
            return Err(io::Error::other("the import was stopped"));
        }
        let count = self.file.read(buffer)?;
        self.done += count as u64;
        Stage::READING.report(&self.reporter, self.done, self.size);
        Ok(count)
    }
}

/// Whether `input` starts with `magic`, and `input` as it was.
fn starts_with(mut input: Box<dyn Read>, magic: &[u8]) -> io::Result<(bool, Box<dyn Read>)> {
    let mut head = Vec::new();
    input.by_ref().take(magic.len() as u64).read_to_end(&mut head)?;
    Ok((head == magic, Box::new(io::Cursor::new(head).chain(input))))
}

pub(super) fn read(
    import: &Import,
    reporter: Reporter,
    stop: CancellationToken,
) -> Result<Contents, Problem> {
    let mut collector = Collector::new();
    let outcome = parse(import, reporter, stop, &mut collector);
    if let Some(error) = collector.scratch_error.take() {
        return Err(scratch_failed(error));
    }
    let contents = collector.finish().map_err(scratch_failed)?;
    let is_cut_off = contents.is_cut_off
        || matches!(&outcome, Err(formats::Error::Io(error)) if error.kind() == io::ErrorKind::UnexpectedEof);
    if is_cut_off && import.must_be_whole {
        return Err(Problem::Conflict(STILL_WRITTEN.into()));
    }
    outcome.map(|()| contents).map_err(|error| Problem::invalid("file", error))
}

fn parse(
    import: &Import,
    reporter: Reporter,
    stop: CancellationToken,
    collector: &mut Collector,
) -> Result<(), formats::Error> {
    let file = File::open(&import.path)?;
    let metered = Metered { size: file.metadata()?.len(), file, done: 0, reporter, stop };
    let input: Box<dyn Read> =
        match starts_with(Box::new(io::BufReader::with_capacity(256 << 10, metered)), b"\x1f\x8b")?
        {
            (true, packed) => Box::new(MultiGzDecoder::new(packed)),
            (false, plain) => plain,
        };
    match starts_with(input, b"SQLite format 3\0")? {
        (true, database) => history::read(database, &import.path, collector),
        (false, text) => {
            let hints =
                Hints { origin: import.options.origin.as_deref(), file_name: &import.options.name };
            formats::read(text, hints, collector).map(drop)
        }
    }
}
