//! Which base map is in use: the built-in one, or a routing table that the owner has loaded.

use std::io::Read;
use std::sync::{Arc, PoisonError, RwLock};
use std::time::Duration;

use basemap::BaseMap;
use model::{Caller, Event, Problem};
use net::{Fetcher, Limits, Reach, Request};
use store::events::Audience;
use store::sql;

use crate::{World, base_tiles};

const DOWNLOAD_TIME_LIMIT: Duration = Duration::from_secs(300);

/// A map with the tiles cut from it, so that both are replaced at once.
#[derive(Default)]
pub(crate) struct Edition {
    loaded: Option<Arc<BaseMap>>,
    /// Of the stored table that it was loaded from.
    hash: Option<blake3::Hash>,
    pub tiles: base_tiles::Cache,
}

pub(crate) type Current = RwLock<Arc<Edition>>;

impl Edition {
    pub fn map(&self) -> Arc<BaseMap> {
        self.loaded.clone().unwrap_or_else(|| BaseMap::embedded().clone())
    }
}

impl World {
    /// Three times the size of today's tables, unpacked.
    pub const ROUTING_TABLE_LIMIT_BYTES: usize = 100 << 20;

    pub fn base_map(&self) -> Arc<BaseMap> {
        self.edition().map()
    }

    pub(crate) fn edition(&self) -> Arc<Edition> {
        self.base_map.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Takes up the stored base map. Each process does this at its start and on `map.changed`.
    pub async fn reload_base_map(&self) -> Result<(), Problem> {
        let packed: Option<Vec<u8>> = sql("SELECT packed FROM base_map").optional(&self.db).await?;
        let hash = packed.as_deref().map(blake3::hash);
        if hash == self.edition().hash {
            return Ok(());
        }
        let unpack = move || packed.as_deref().map(BaseMap::unpack).transpose();
        let internal = |error: &dyn ToString| Problem::Internal(error.to_string());
        let loaded = tokio::task::spawn_blocking(unpack).await.map_err(|crash| internal(&crash))?;
        let loaded = loaded.map_err(|error| internal(&error))?.map(Arc::new);
        *self.base_map.write().unwrap_or_else(PoisonError::into_inner) =
            Arc::new(Edition { loaded, hash, ..Edition::default() });
        Ok(())
    }

    /// Replaces the routes with those in a table, which may be gzipped, or else with the built-in
    /// ones. Returns the number of ranges. A table that cannot be read changes nothing.
    pub async fn replace_base_map(
        &self,
        caller: &Caller,
        table: Option<bytes::Bytes>,
    ) -> Result<usize, Problem> {
        caller.owner()?;
        let packing = tokio::task::spawn_blocking(move || table.as_deref().map(pack).transpose());
        let packed = packing.await.map_err(|error| Problem::Internal(error.to_string()))??;
        let mut tx = self.db.begin().await?;
        sql("DELETE FROM base_map").execute(&mut tx).await?;
        if let Some(packed) = packed {
            sql("INSERT INTO base_map (packed) VALUES ($1)")
                .bind(&packed[..])
                .execute(&mut tx)
                .await?;
        }
        tx.emit(Audience::Everyone, Event::MapChanged);
        tx.commit().await?;
        self.reload_base_map().await?;
        Ok(self.base_map().summary(atlas::Prefix::ALL).ranges)
    }

    /// Like [`Self::replace_base_map`], with the table at `url`.
    pub async fn fetch_base_map(&self, caller: &Caller, url: &str) -> Result<usize, Problem> {
        caller.owner()?;
        let url = net::parse_page_address(url).map_err(|error| Problem::invalid("url", error))?;
        let limits = Limits {
            total: DOWNLOAD_TIME_LIMIT,
            body_bytes: Self::ROUTING_TABLE_LIMIT_BYTES,
            ..Limits::default()
        };
        let request = Request { limits, ..Request::get(url, Reach::Owner) };
        let reply = Fetcher::new(self.resolver.clone()).fetch(&request).await;
        let table = reply.and_then(|reply| Ok(reply.successful()?.body.clone()));
        self.replace_base_map(caller, Some(table.map_err(|error| Problem::invalid("url", error))?))
            .await
    }
}

fn pack(file: &[u8]) -> Result<Vec<u8>, Problem> {
    const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
    let invalid = |reason: String| Problem::invalid("table", reason);
    let source: Box<dyn Read> = match file.starts_with(&GZIP_MAGIC) {
        true => Box::new(flate2::bufread::MultiGzDecoder::new(file)),
        false => Box::new(file),
    };
    let mut table = Vec::new();
    let read = source.take(World::ROUTING_TABLE_LIMIT_BYTES as u64 + 1).read_to_end(&mut table);
    read.map_err(|error| invalid(format!("The file could not be unpacked: {error}.")))?;
    if table.len() > World::ROUTING_TABLE_LIMIT_BYTES {
        return Err(invalid("A routing table holds at most 100 MiB.".into()));
    }
    let packed = basemap::pack(&table, BaseMap::embedded().landmarks());
    let packed = packed.map_err(|error| invalid(error.to_string()))?;
    BaseMap::unpack(&packed)
        .map_err(|_| invalid("The routing table has too many names.".into()))?;
    Ok(packed)
}
