//! Counts distinct addresses and names in flat memory, by sorting them.

use std::io;
use std::net::Ipv4Addr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use world::Sorter;

const ADDRESS_BYTES: usize = 4;
/// Of a name's hash: far too many for two of a billion names to collide.
const NAME_BYTES: usize = 12;

/// Clones add to the same count.
#[derive(Clone, Default)]
pub struct Census(Arc<Mutex<Sorter>>);

impl Census {
    fn sorter(&self) -> MutexGuard<'_, Sorter> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn add_address(&self, address: Ipv4Addr) -> io::Result<()> {
        self.sorter().push(&[&address.octets()])
    }

    pub(super) fn add_name(&self, name: &str) -> io::Result<()> {
        self.sorter().push(&[&blake3::hash(name.as_bytes()).as_bytes()[..NAME_BYTES]])
    }

    /// Addresses, then names. It blocks, and leaves the census empty.
    pub fn count_into(&self, total: Option<&Self>) -> io::Result<(u64, u64)> {
        let (mut addresses, mut names, mut previous) = (0, 0, Vec::new());
        let sorter = std::mem::take(&mut *self.sorter());
        sorter.drain(|record| {
            if record == previous {
                return Ok(());
            }
            record.clone_into(&mut previous);
            *if record.len() == ADDRESS_BYTES { &mut addresses } else { &mut names } += 1;
            total.map_or(Ok(()), |total| total.sorter().push(&[record]))
        })?;
        Ok((addresses, names))
    }
}
