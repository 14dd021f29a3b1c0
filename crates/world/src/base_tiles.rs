//! Base tiles as they are sent: compressed once, kept in memory, and needing no database.

use std::collections::HashMap;
use std::io::{self, Read};
use std::sync::{Mutex, PoisonError};

use atlas::TileId;
use bytes::Bytes;
use model::Problem;

use crate::World;

const GENERATION_BYTES: usize = 8 << 20;
/// What an entry costs beyond its body.
const ENTRY_BYTES: usize = 160;
const BROTLI_QUALITY: u32 = 7;
const BROTLI_WINDOW_LOG: u32 = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Coding {
    Identity,
    Gzip,
    Brotli,
}

#[derive(Clone, Debug)]
pub struct EncodedTile {
    pub body: Bytes,
    /// Quoted, and different for each coding.
    pub etag: String,
}

type Key = (TileId, Coding);

/// Two generations: when the young one fills, the old one goes, less what was used meanwhile.
#[derive(Default)]
pub(crate) struct Cache(Mutex<Generations>);

#[derive(Default)]
struct Generations {
    young: HashMap<Key, EncodedTile>,
    young_bytes: usize,
    old: HashMap<Key, EncodedTile>,
}

impl Cache {
    fn with<T>(&self, action: impl FnOnce(&mut Generations) -> T) -> T {
        action(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Generations {
    fn get(&mut self, key: Key) -> Option<EncodedTile> {
        if let Some(tile) = self.old.remove(&key) {
            self.insert(key, tile);
        }
        self.young.get(&key).cloned()
    }

    fn insert(&mut self, key: Key, tile: EncodedTile) {
        if self.young_bytes > GENERATION_BYTES {
            (self.old, self.young_bytes) = (std::mem::take(&mut self.young), 0);
        }
        self.young_bytes += tile.body.len() + ENTRY_BYTES;
        self.young.insert(key, tile);
    }
}

impl World {
    pub async fn base_tile(&self, id: TileId, coding: Coding) -> Result<EncodedTile, Problem> {
        let edition = self.edition();
        if let Some(tile) = edition.tiles.with(|cache| cache.get((id, coding))) {
            return Ok(tile);
        }
        let map = edition.map();
        let drawing = move || compress(&map.tile(id).encode(), coding);
        let body = tokio::task::spawn_blocking(drawing).await.map_err(io::Error::from).flatten();
        let body = body.map_err(|error| Problem::Internal(format!("No tile {id}: {error}.")))?;
        let etag = format!("\"{}\"", &blake3::hash(&body).to_hex()[..20]);
        let tile = EncodedTile { body: body.into_boxed_slice().into(), etag };
        edition.tiles.with(|cache| cache.insert((id, coding), tile.clone()));
        Ok(tile)
    }
}

fn compress(mut plain: &[u8], coding: Coding) -> io::Result<Vec<u8>> {
    let mut body = Vec::new();
    match coding {
        Coding::Identity => plain.read_to_end(&mut body),
        Coding::Gzip => flate2::bufread::GzEncoder::new(plain, flate2::Compression::best())
            .read_to_end(&mut body),
        Coding::Brotli => {
            brotli::CompressorReader::new(plain, 4096, BROTLI_QUALITY, BROTLI_WINDOW_LOG)
                .read_to_end(&mut body)
        }
    }?;
    Ok(body)
}
