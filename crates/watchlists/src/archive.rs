//! A zip file read within a budget, which counts what really comes out, not what it declares.

use std::io::{Cursor, Read};

use model::Problem;
use zip::ZipArchive;

use crate::refusal;

const ENTRY_LIMIT_BYTES: u64 = 128 << 20;
/// A file may unpack to this many times its size, within the bounds below.
const RATIO: u64 = 200;
const LEAST_BUDGET_BYTES: u64 = 32 << 20;
const MOST_BUDGET_BYTES: u64 = 1 << 30;

pub struct Archive<'a> {
    zip: ZipArchive<Cursor<&'a [u8]>>,
    budget: u64,
}

fn damaged(cause: impl std::fmt::Display) -> Problem {
    refusal(format!("The zip file is damaged or encrypted: {cause}."))
}

fn too_large() -> Problem {
    refusal(
        "The zip file unpacks to too much: over 200 times its size, 128 MiB for one file or 1 GiB in all.",
    )
}

fn drain(reader: impl Read, budget: &mut u64) -> Result<std::io::Result<Vec<u8>>, Problem> {
    let (mut bytes, room) = (Vec::new(), ENTRY_LIMIT_BYTES.min(*budget));
    let outcome = reader.take(room + 1).read_to_end(&mut bytes);
    *budget -= Some(bytes.len() as u64).filter(|size| *size <= room).ok_or_else(too_large)?;
    Ok(outcome.map(|_| bytes))
}

impl<'a> Archive<'a> {
    pub fn open(file: &'a [u8]) -> Result<Self, Problem> {
        let budget = (file.len() as u64 * RATIO).clamp(LEAST_BUDGET_BYTES, MOST_BUDGET_BYTES);
        Ok(Self { zip: ZipArchive::new(Cursor::new(file)).map_err(damaged)?, budget })
    }

    pub fn names(&self) -> Vec<String> {
        self.zip.file_names().flatten().map(Into::into).collect()
    }

    pub fn has(&self, name: &str) -> bool {
        self.zip.index_for_name(name).is_some()
    }

    pub fn bytes(&mut self, name: &str) -> Result<Option<Vec<u8>>, Problem> {
        self.zip.index_for_name(name).map(|index| self.bytes_at(index)).transpose()
    }

    fn bytes_at(&mut self, index: usize) -> Result<Vec<u8>, Problem> {
        let entry = self.zip.by_index(index).map_err(damaged)?;
        if entry.size() > ENTRY_LIMIT_BYTES.min(self.budget) {
            return Err(too_large());
        }
        drain(entry, &mut self.budget)?.map_err(damaged)
    }

    /// Before handing the file to a library that has no budget.
    pub fn check_all(&mut self) -> Result<(), Problem> {
        (0..self.zip.len()).try_for_each(|index| self.bytes_at(index).map(drop))
    }

    /// `None` if it is absent, or is a `.br` file that is not Brotli.
    pub fn text(&mut self, name: &str) -> Result<Option<String>, Problem> {
        let bytes = match self.bytes(name)? {
            Some(packed) if name.ends_with(".br") => {
                drain(brotli::Decompressor::new(&packed[..], 4096), &mut self.budget)?.ok()
            }
            plain => plain,
        };
        Ok(bytes.map(|bytes| encoding_rs::UTF_8.decode(&bytes).0.into_owned()))
    }
}
