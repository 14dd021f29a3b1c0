//! The data of a saved file: what a link shows, as the tiles and facts around its view.

use std::collections::BTreeSet;

use atlas::hilbert::{self, SIDE};
use atlas::streets::lot_at;
use atlas::tile::wire::Writer;
use atlas::{MapLink, PathTile, Place, PlaceTile, Prefix, Selection, TileId};
use model::city::Snapshot;
use model::{Caller, Problem};

use crate::City;

/// Of each layer and length, this many place tiles are kept, the nearest to the view.
const PLACE_TILES_PER_LENGTH: usize = 200;
const MOST_DESCRIBED: usize = 500;
/// Base tiles of this length are kept for the whole world, and closer ones only round the sights.
const WORLDWIDE_LENGTH: u8 = 6;
const CLOSEST_BASE_LENGTH: u8 = 20;
const MOST_SIGHTS: usize = 40;

type Point = (f64, f64);

fn centre_of(range: Prefix) -> Point {
    let area = hilbert::area_of(range);
    let middle = |start: u32, size: u32| f64::from(start) + f64::from(size) / 2.0;
    (middle(area.x, area.width), middle(area.y, area.height))
}

fn sort_by_nearness(ranges: &mut [Prefix], (x, y): Point) {
    ranges.sort_by_cached_key(|range| {
        let centre = centre_of(*range);
        (centre.0 - x).hypot(centre.1 - y) as u64
    });
}

/// The tiles of `length` within `rings` tiles of a point.
fn around((x, y): Point, length: u8, rings: i32) -> impl Iterator<Item = TileId> {
    let steps =
        move || (-rings..=rings).map(move |step| f64::from(step) * f64::from(SIDE >> (length / 2)));
    let lots =
        steps().flat_map(move |east| steps().filter_map(move |south| lot_at(x + east, y + south)));
    lots.map(move |lot| TileId::containing(lot, length))
}

impl City {
    /// A [`Snapshot`] as JSON text, then a list of tiles, each as its name and its bytes.
    /// Whoever asks, it holds only what a guest with `link` would see.
    pub async fn snapshot(&self, link: &MapLink) -> Result<Vec<u8>, Problem> {
        let guest = self.world.viewer(&Caller::Guest, link.grant.as_deref()).await?;
        let tour = match &link.tour {
            Some(token) => Some(self.tour(token).await?),
            None => None,
        };
        let stops = tour.iter().flat_map(|tour| &tour.stops).filter(|stop| !stop.passing);
        let views = [(link.camera, &link.selection)]
            .into_iter()
            .chain(stops.map(|stop| (stop.at, &stop.selection)));
        let mut sights: Vec<Point> = views
            .filter_map(|view| match view {
                (Some(at), _) => Some((at.x, at.y)),
                (_, Some(Selection::Place(Place::Lot(lot)))) => Some(centre_of((*lot).into())),
                (_, Some(Selection::Prefix(range))) => Some(centre_of(*range)),
                _ => None,
            })
            .collect();
        let focus = sights.first().copied().unwrap_or(centre_of(Prefix::ALL));

        let (mut tiles, mut lots, mut docked) = (Vec::new(), Vec::new(), Vec::new());
        for (layer, viewer) in [("commons", None), ("mine", Some(guest))] {
            let mut squares = vec![Prefix::ALL];
            for next_length in [2, 6, 10, 14, 18, 22, 32] {
                let mut occupied = BTreeSet::new();
                for square in squares.into_iter().take(PLACE_TILES_PER_LENGTH) {
                    let id = TileId::containing(square.address(), square.length());
                    let tile: PlaceTile = match viewer {
                        Some(viewer) => self.world.granted_tile(viewer, id).await?,
                        None => self.world.commons_tile(id).await?,
                    };
                    occupied.extend(
                        tile.cells.iter().map(|cell| Prefix::containing(cell.address, next_length)),
                    );
                    docked.extend(tile.docked.iter().map(|host| Place::Dock(host.name.clone())));
                    tiles.push((format!("{layer}/{id}"), tile.encode()));
                }
                squares = occupied.into_iter().collect();
                sort_by_nearness(&mut squares, focus);
            }
            lots.extend(squares.into_iter().take(MOST_DESCRIBED));
        }
        sort_by_nearness(&mut lots, focus);
        for id in around(focus, PathTile::LENGTH, 2) {
            tiles.push((format!("paths/{id}"), self.path_tile(id).await?.encode()));
        }
        sights.extend(lots.iter().map(|&lot| centre_of(lot)));
        tiles.extend(self.base_tiles_around(sights).await?);

        let places = lots.iter().map(|lot| Place::Lot(lot.address())).chain(docked);
        let mut details = Vec::new();
        for subject in link
            .selection
            .clone()
            .into_iter()
            .chain(places.map(Selection::Place))
            .take(MOST_DESCRIBED)
        {
            if details.iter().all(|(known, _)| *known != subject)
                && let Ok(found) = self.world.details(guest, &subject).await
            {
                details.push((subject, found));
            }
        }
        // The file goes to other people, so it must not hold the tokens that open the live map.
        let link = MapLink { grant: None, tour: None, ..link.clone() }.to_path();
        let snapshot = Snapshot { link, look: self.look().await?, tour, details };
        let mut out = Writer::default();
        out.text(
            &serde_json::to_string(&snapshot)
                .map_err(|error| Problem::Internal(error.to_string()))?,
        );
        out.list(&tiles, |out, (name, bytes)| {
            out.text(name);
            out.bytes(bytes);
        });
        Ok(out.finish())
    }

    async fn base_tiles_around(
        &self,
        mut sights: Vec<Point>,
    ) -> Result<Vec<(String, Vec<u8>)>, Problem> {
        let mut districts = BTreeSet::new();
        sights.retain(|(x, y)| districts.insert((*x as i32 >> 8, *y as i32 >> 8)));
        let world = Prefix::ALL.split(WORLDWIDE_LENGTH).map(|square| square.address());
        let mut ids: BTreeSet<_> =
            world.map(|start| TileId::containing(start, WORLDWIDE_LENGTH)).collect();
        ids.insert(TileId::ROOT);
        for (index, &sight) in sights.iter().take(MOST_SIGHTS).enumerate() {
            for length in (WORLDWIDE_LENGTH + 2..=CLOSEST_BASE_LENGTH).step_by(2) {
                ids.extend(around(sight, length, if index == 0 { 2 } else { 0 }));
            }
        }
        let mut tiles = Vec::new();
        for id in ids {
            let tile = self.world.base_tile(id, world::Coding::Identity).await?;
            tiles.push((format!("base/{id}"), tile.body.into()));
        }
        Ok(tiles)
    }
}
