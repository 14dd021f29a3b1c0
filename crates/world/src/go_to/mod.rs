//! **Go to**: suggestions while someone types, and the place they meant when they finish.

mod typed;

use atlas::{Place, Selection};
use basemap::Network;
use model::Problem;
use model::world::Destination;

use self::typed::Typed;
use crate::read::reserved_for;
use crate::{HostName, Source, Viewer, World};

const SUGGESTIONS: usize = 8;
/// Leaves room for networks among the suggestions.
const SUGGESTED_NAMES: usize = 5;

impl World {
    /// Looks nothing up in DNS. While the database is down, it offers what the base map knows.
    pub async fn suggest(&self, viewer: Viewer, text: &str) -> Vec<Destination> {
        let words = match Typed::parse(text) {
            Err(_) => return Vec::new(),
            Ok(Typed::Exact(selection)) => return self.exact(selection).into_iter().collect(),
            Ok(Typed::Host(words) | Typed::Words(words)) => words.to_lowercase(),
        };
        let routes = self.base_map();
        // One letter is in nearly every network's name.
        let networks = match words.len() {
            0 | 1 => Vec::new(),
            _ => routes.search(&words, SUGGESTIONS),
        };
        let room = (SUGGESTIONS - networks.len()).max(SUGGESTED_NAMES);
        let mut found = Vec::new();
        if words.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._:".contains(&byte)) {
            let names = self.names_like(viewer, &words, room).await.unwrap_or_default();
            for (name, lot) in names {
                let place = match name.contains(':') {
                    true => self.find(viewer, &name).await.ok().flatten(),
                    false => Some(lot.place(&name)),
                };
                found.extend(place.map(|place| self.named(name, place)));
            }
        }
        // "root" finds all of `a.root-servers.net` to `m.root-servers.net`; "net" does not.
        let is_asked_for = |name: &str| {
            let domain = name.split_once('.').map_or(name, |(_, domain)| domain);
            words.len() > 2 && (name.starts_with(&words) || domain.starts_with(&words))
        };
        let landmarks = routes.landmarks().iter().filter(|mark| is_asked_for(&mark.name));
        found.extend(landmarks.map(|mark| self.named(mark.name.clone(), Place::Lot(mark.address))));
        found.truncate(room);
        let networks = networks.into_iter().take(SUGGESTIONS - found.len());
        found.extend(networks.map(|network| self.network_destination(network)));
        found
    }

    /// Known names come first. A person's unknown name is looked up in DNS and joins their layer.
    pub async fn go_to(&self, viewer: Viewer, text: &str) -> Result<Destination, Problem> {
        let invalid = |message| Problem::invalid("text", message);
        let host = match Typed::parse(text).map_err(invalid)? {
            Typed::Exact(selection) => return self.exact(selection),
            Typed::Host(host) => host,
            Typed::Words(words) => {
                let best = self.suggest(viewer, &words).await.into_iter().next();
                let unknown = || format!("No network or known name matches “{words}”.");
                return best.ok_or_else(|| Problem::NotFound(unknown()));
            }
        };
        if let Some(mark) = self.base_map().landmarks().iter().find(|mark| mark.name == host) {
            return Ok(self.named(host, Place::Lot(mark.address)));
        }
        if let Some(place) = self.find(viewer, &host).await? {
            return Ok(self.named(host, place));
        }
        let problem = match self.look_up(viewer, &host).await {
            Ok(place) => return Ok(self.named(host, place)),
            Err(problem) => problem,
        };
        // Some networks have a dot in their name, and a known name may have been left unfinished.
        self.suggest(viewer, text).await.into_iter().next().ok_or(problem)
    }

    async fn look_up(&self, viewer: Viewer, host: &str) -> Result<Place, Problem> {
        if HostName::parse(host).is_none() {
            let message = format!("{host} is not known here, and only IPv4 addresses have lots.");
            return Err(Problem::NotFound(message));
        }
        let Some(account) = viewer.account else {
            return Err(Problem::NotFound(format!(
                "{host} is not on this map. Sign in to look it up."
            )));
        };
        let addresses = self.resolver.lookup(host).await;
        let addresses = addresses.map_err(|error| Problem::NotFound(error.to_string()))?;
        let mut tx = self.db.begin().await?;
        let place = self.observe_host(&mut tx, account, Source::LOOK_UPS, host, &addresses).await?;
        tx.commit().await?;
        Ok(place)
    }

    fn exact(&self, selection: Selection) -> Result<Destination, Problem> {
        let detail = match &selection {
            Selection::Network(asn) => {
                let details = self.bare_network(*asn)?;
                let home = details.largest_prefixes.first().copied();
                return Ok(Destination {
                    label: details.name,
                    detail: selection.to_string(),
                    selection,
                    home,
                });
            }
            Selection::Place(place) => self.whereabouts(place),
            Selection::Prefix(range) => reserved_for(*range).unwrap_or_else(|| {
                let routes = self.base_map();
                let summary = routes.summary(*range);
                match (summary.networks, summary.largest.first()) {
                    (1, Some((network, _))) => network.name.into(),
                    (0, _) => "Not routed".into(),
                    (count, _) => format!("{count} networks"),
                }
            }),
        };
        Ok(Destination { label: selection.to_string(), detail, selection, home: None })
    }

    fn named(&self, name: String, place: Place) -> Destination {
        let detail = match &place {
            Place::Lot(address) => format!("{address} · {}", self.whereabouts(&place)),
            Place::Dock(_) => self.whereabouts(&place),
        };
        Destination { label: name, detail, selection: place.into(), home: None }
    }

    fn network_destination(&self, network: Network) -> Destination {
        let (selection, home) =
            (Selection::Network(network.asn), self.base_map().home_of(network.asn));
        Destination { label: network.name.into(), detail: selection.to_string(), selection, home }
    }

    fn whereabouts(&self, place: &Place) -> String {
        let Place::Lot(address) = *place else { return "In the dock".into() };
        let network = self.base_map().route_of(address).map(|route| route.network.name.into());
        reserved_for(address.into()).or(network).unwrap_or_else(|| "Not routed".into())
    }
}
