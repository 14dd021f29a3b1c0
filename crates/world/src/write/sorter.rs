//! Sorts more byte strings than fit in memory: sorted runs go to temporary files, then are merged.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};

use tokio::sync::mpsc;

const RUN_BYTES: usize = 16 << 20;
const FILE_BUFFER_BYTES: usize = 64 << 10;

pub struct Sorter {
    run_bytes: usize,
    bytes: Vec<u8>,
    /// The first eight bytes of each record, which settle most comparisons, then where it is.
    spans: Vec<(u64, u32, u16)>,
    runs: Vec<BufReader<File>>,
}

impl Default for Sorter {
    fn default() -> Self {
        Self { run_bytes: RUN_BYTES, bytes: Vec::new(), spans: Vec::new(), runs: Vec::new() }
    }
}

impl Sorter {
    /// Adds the record that `parts` make up, which must be shorter than 64 KiB.
    pub fn push(&mut self, parts: &[&[u8]]) -> io::Result<()> {
        let start = self.bytes.len();
        parts.iter().for_each(|part| self.bytes.extend_from_slice(part));
        let (record, mut lead) = (&self.bytes[start..], [0; 8]);
        lead.iter_mut().zip(record).for_each(|(lead, byte)| *lead = *byte);
        self.spans.push((u64::from_be_bytes(lead), start as u32, record.len() as u16));
        if self.bytes.len() + size_of_val(&self.spans[..]) >= self.run_bytes {
            self.spill()
        } else {
            Ok(())
        }
    }

    fn spill(&mut self) -> io::Result<()> {
        let record =
            |(_, start, length): (u64, u32, u16)| &self.bytes[start as usize..][..length.into()];
        self.spans.sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| record(*a).cmp(record(*b))));
        let mut file = BufWriter::with_capacity(FILE_BUFFER_BYTES, tempfile::tempfile()?);
        for span in self.spans.drain(..) {
            file.write_all(&span.2.to_le_bytes())?;
            file.write_all(record(span))?;
        }
        let mut file = file.into_inner()?;
        file.rewind()?;
        self.runs.push(BufReader::with_capacity(FILE_BUFFER_BYTES, file));
        self.bytes.clear();
        Ok(())
    }

    /// Calls `visit` on each record in order, until it fails.
    pub fn drain(mut self, mut visit: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
        self.spill()?;
        let mut runs = std::mem::take(&mut self.runs);
        drop(self);
        let mut heads = BinaryHeap::new();
        for (index, run) in runs.iter_mut().enumerate() {
            let mut record = Vec::new();
            if read_record(run, &mut record)? {
                heads.push(Reverse((record, index)));
            }
        }
        while let Some(mut head) = heads.peek_mut() {
            let Reverse((record, index)) = &mut *head;
            visit(record)?;
            if !read_record(&mut runs[*index], record)? {
                PeekMut::pop(head);
            }
        }
        Ok(())
    }

    /// Merges on a thread of its own, one batch ahead of the caller. A batch outgrows `size` only
    /// to keep items together that are `alike`.
    pub fn into_batches<T: Send + 'static>(
        self,
        size: usize,
        decode: fn(&[u8]) -> Option<T>,
        alike: fn(&T, &T) -> bool,
    ) -> mpsc::Receiver<io::Result<Vec<T>>> {
        let (sender, receiver) = mpsc::channel(1);
        tokio::task::spawn_blocking(move || {
            let mut batch = Vec::new();
            let drained = self.drain(|record| {
                let item = decode(record).ok_or(io::ErrorKind::InvalidData)?;
                if batch.len() >= size && !batch.last().is_some_and(|last| alike(last, &item)) {
                    let full = std::mem::take(&mut batch);
                    sender.blocking_send(Ok(full)).map_err(|_| io::ErrorKind::BrokenPipe)?;
                }
                batch.push(item);
                Ok(())
            });
            sender.blocking_send(drained.map(|()| batch)).ok();
        });
        receiver
    }
}

fn read_record(run: &mut BufReader<File>, record: &mut Vec<u8>) -> io::Result<bool> {
    if run.fill_buf()?.is_empty() {
        return Ok(false);
    }
    let mut length = [0; 2];
    run.read_exact(&mut length)?;
    record.resize(u16::from_le_bytes(length).into(), 0);
    run.read_exact(record).map(|()| true)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn records_from_many_runs_come_back_in_order() {
        let mut records: Vec<_> = (0..500u32).map(|n| (n * 7919 % 313).to_string()).collect();
        let mut sorter = Sorter { run_bytes: 100, ..Sorter::default() };
        records.iter().for_each(|record| sorter.push(&[record.as_bytes()]).unwrap());
        assert!(sorter.runs.len() > 10);
        let mut sorted = Vec::new();
        let keep = |record: &[u8]| {
            sorted.push(String::from_utf8_lossy(record).into_owned());
            Ok(())
        };
        sorter.drain(keep).unwrap();
        records.sort();
        assert_eq!(sorted, records);
    }
}
