//! Everything a viewer may know about one address or docked host.

use std::net::IpAddr;

use atlas::Place;
use model::world::{DailyHits, PlaceDetails, Publication, Routing};
use model::{Problem, Timestamp};
use store::{Query, Result, sql, sql_built};

use super::reserved_for;
use crate::observation::{Lot, exposure};
use crate::write::DAY_MS;
use crate::{Source, Viewer, World};

const ROOT_SERVERS_SITE: &str = "https://root-servers.org/";

/// A query about one lot: `{seen}` in it stands for the observations `o` that the viewer sees there.
fn seen_at(viewer: Viewer, lot: Lot, text: &str) -> Query {
    let [own, granted] = viewer.numbers();
    let seen = format!("o.lot = $3 AND {}", Viewer::SEES);
    sql_built(text.replace("{seen}", &seen)).bind(own).bind(granted).bind(lot)
}

impl World {
    pub async fn place(&self, viewer: Viewer, place: &Place) -> Result<PlaceDetails, Problem> {
        let (mut details, lot) = (self.bare_place(place), Lot::from(place));
        let totals =
            "SELECT COUNT(DISTINCT NULLIF(name, '')), CAST(COALESCE(SUM(hits), 0) AS BIGINT),
                          MIN(first_seen), MAX(last_seen) FROM observations o WHERE {seen}";
        let name_count: u64;
        (name_count, details.hits, details.first_seen, details.last_seen) =
            seen_at(viewer, lot, totals).one(&self.db).await?;
        if details.first_seen.is_none() {
            return Ok(details);
        }
        let names = "SELECT name FROM observations o WHERE {seen} AND name > ''
                     GROUP BY name ORDER BY SUM(hits) DESC, length(name), name LIMIT 1000";
        let mut names: Vec<String> = seen_at(viewer, lot, names).all(&self.db).await?;
        details.names.retain(|landmark| !names.contains(landmark));
        details.name_count = name_count + details.names.len() as u64;
        details.names.append(&mut names);
        if !details.is_landmark {
            let host = details.names.first().cloned().or(details.ip.map(|ip| ip.to_string()));
            details.site =
                host.and_then(|host| net::parse_page_address(&host).ok()).map(Into::into);
        }
        self.add_sources(viewer, lot, &mut details).await?;
        self.add_addresses(viewer, &mut details).await?;
        details.daily_hits = self.daily_hits(viewer, lot).await?;
        details.links = self.linked_sites(viewer, &details).await?;
        Ok(details)
    }

    /// Like [`World::place`], but an IPv6 address is answered with the host that has it.
    pub async fn address(&self, viewer: Viewer, address: IpAddr) -> Result<PlaceDetails, Problem> {
        let text = address.to_string();
        let own_place = crate::standing(&text, &[address]);
        if matches!(own_place, Place::Lot(_)) {
            return self.place(viewer, &own_place).await;
        }
        let mut names = Vec::new();
        for lot in self.lots_of(viewer, &text).await? {
            let query = "SELECT name FROM observations o WHERE {seen} AND name > '' LIMIT 1";
            names.extend(seen_at(viewer, lot, query).optional::<String>(&self.db).await?);
        }
        let place = names.first().cloned().map_or(own_place, Place::Dock);
        let mut details = self.place(viewer, &place).await?;
        details.other_addresses.extend(details.ip.replace(address));
        details.other_addresses.retain(|other| *other != address);
        (details.name_count, details.names) = (names.len() as u64, names);
        Ok(details)
    }

    pub(super) fn bare_place(&self, place: &Place) -> PlaceDetails {
        let (address, ip) = match place {
            Place::Lot(address) => (Some(*address), Some(IpAddr::V4(*address))),
            Place::Dock(host) => (None, net::literal_address(host)),
        };
        let map = self.base_map();
        let landmarks = map.landmarks().iter().filter(|landmark| Some(landmark.address) == address);
        let names: Vec<_> = landmarks.map(|landmark| landmark.name.clone()).collect();
        let network = address.and_then(|address| map.route_of(address)).map(|route| {
            let range = match route.prefixes().collect::<Vec<_>>()[..] {
                [prefix] => prefix.to_string(),
                _ => format!("{}-{}", route.first, route.last),
            };
            Routing { asn: route.network.asn, name: route.network.name.into(), range }
        });
        PlaceDetails {
            place: place.clone(),
            ip,
            name_count: names.len() as u64,
            is_landmark: !names.is_empty(),
            site: (!names.is_empty()).then(|| ROOT_SERVERS_SITE.into()),
            names,
            hits: 0,
            network,
            reserved: address.and_then(|address| reserved_for(address.into())),
            first_seen: None,
            last_seen: None,
            sources: Vec::new(),
            other_addresses: Vec::new(),
            former_addresses: Vec::new(),
            daily_hits: Vec::new(),
            own: None,
            links: Vec::new(),
        }
    }

    /// Other people's sources are all just "the commons": a label can be the name of their file.
    async fn add_sources(
        &self,
        viewer: Viewer,
        lot: Lot,
        details: &mut PlaceDetails,
    ) -> Result<()> {
        let query = "SELECT DISTINCT o.layer, o.source, o.exposure, s.label FROM observations o
                     LEFT JOIN sources s ON s.id = o.source WHERE {seen}";
        let rows: Vec<(i64, i64, u8, Option<String>)> =
            seen_at(viewer, lot, query).all(&self.db).await?;
        let mut exposures = Vec::new();
        for (layer, source, exposure, label) in rows {
            if viewer.account.is_some_and(|account| account.0 == layer) {
                exposures.push(exposure);
            }
            let is_personal = viewer.personal_layers().any(|own| own.number() == layer);
            let label = label.or(Source(source).built_in_label().map(Into::into));
            details.sources.push(label.filter(|_| is_personal).unwrap_or("The commons".into()));
        }
        details.sources.sort();
        details.sources.dedup();
        let any = |exposure| exposures.contains(&exposure);
        details.own = match (any(exposure::PUBLISHED), any(exposure::UNPUBLISHED)) {
            (true, true) => Some(Publication::Partly),
            (true, false) => Some(Publication::Published),
            (false, true) => Some(Publication::Unpublished),
            (false, false) => any(exposure::PRIVATE).then_some(Publication::Private),
        };
        Ok(())
    }

    async fn add_addresses(&self, viewer: Viewer, details: &mut PlaceDetails) -> Result<()> {
        let Some(name) = details.names.first() else { return Ok(()) };
        let lots = self.lots_of(viewer, name).await?;
        let query = "SELECT DISTINCT ipv6 FROM observations o WHERE {seen} ORDER BY ipv6 LIMIT 64";
        let ipv6: Vec<String> = seen_at(viewer, Lot::in_dock(name), query).all(&self.db).await?;
        let ipv6: Vec<IpAddr> = ipv6.iter().filter_map(|text| text.parse().ok()).collect();
        details.ip = details.ip.or(ipv6.first().copied());
        let all = lots.iter().filter_map(|lot| lot.address()).map(IpAddr::V4).chain(ipv6);
        details.other_addresses = all.filter(|address| Some(*address) != details.ip).collect();
        details.former_addresses =
            sql("SELECT address FROM former_addresses WHERE layer IN (0, $1) AND name = $2
                 ORDER BY left_at DESC, address")
            .bind(viewer.account)
            .bind(name)
            .all(&self.db)
            .await?;
        Ok(())
    }

    async fn daily_hits(&self, viewer: Viewer, lot: Lot) -> Result<Vec<DailyHits>> {
        let query = "SELECT d.day, CAST(SUM(d.hits) AS BIGINT) FROM observations o
                     JOIN daily_hits d USING (lot, name, layer, source, ipv6)
                     WHERE {seen} GROUP BY d.day ORDER BY d.day DESC LIMIT 90";
        let days: Vec<(i64, u64)> = seen_at(viewer, lot, query).all(&self.db).await?;
        let daily = |(day, hits)| DailyHits { day: Timestamp::from_millis(day * DAY_MS), hits };
        Ok(days.into_iter().rev().map(daily).collect())
    }
}
