//! The product's own data as documents: `world`, `watches` and `pages`.

use std::sync::Arc;

use futures::future::BoxFuture;
use model::watch::WatchFilter;
use model::{Caller, Paging, Problem};
use store::{Db, text_index};
use watch::Watches;
use world::{Records, World};
use xmlql::{Builder, Comparison, Constraint, Field};

use super::{OwnDocument, ROWS_READ, add_record, too_many};

/// Of the text of pages, in one document.
const PAGES_LIMIT_BYTES: usize = 256 << 20;

type Filling<'a> = BoxFuture<'a, Result<(), Problem>>;

pub(crate) fn built_in(db: &Db, world: &World, watches: &Watches) -> Vec<Arc<dyn OwnDocument>> {
    vec![
        Arc::new(Hosts(world.clone())),
        Arc::new(Watched(watches.clone())),
        Arc::new(Pages(db.clone())),
    ]
}

fn demanded<'a>(
    constraints: &'a [Constraint],
    name: &str,
    how: Comparison,
) -> Option<&'a [String]> {
    let is_it = |constraint: &&Constraint| {
        constraint.comparison == how
            && matches!(&constraint.field, Field::Child(child) if child == name)
    };
    constraints
        .iter()
        .find(is_it)
        .map(|constraint| &constraint.values[..])
        .filter(|values| values.len() <= store::ROWS_PER_STATEMENT)
}

struct Hosts(World);

impl OwnDocument for Hosts {
    fn name(&self) -> &'static str {
        "world"
    }

    fn record(&self) -> &'static str {
        "host"
    }

    fn fields(&self) -> &'static [&'static str] {
        &["address", "name", "hits", "last_seen", "asn", "network"]
    }

    /// A peer sees the commons, as a guest does.
    fn can_be_shared(&self) -> bool {
        true
    }

    fn fill<'a>(
        &'a self,
        caller: &'a Caller,
        constraints: &'a [Constraint],
        into: &'a mut Builder,
    ) -> Filling<'a> {
        let addresses = demanded(constraints, "address", Comparison::Equal);
        let addresses =
            addresses.and_then(|values| values.iter().map(|value| value.parse().ok()).collect());
        let names = demanded(constraints, "name", Comparison::Equal)
            .map(|names| Records::Named(names.to_vec()));
        let part = demanded(constraints, "name", Comparison::Contains)
            .map(|parts| Records::NameContaining(parts[0].to_lowercase()));
        let wanted = addresses.map(Records::At).or(names).or(part).unwrap_or(Records::All);
        Box::pin(async move {
            let records = self.0.records(caller.into(), &wanted, ROWS_READ + 1).await?;
            if records.len() > ROWS_READ {
                return Err(too_many(
                    "world",
                    "Give an <address> or a <name>, or a part of a name with CONTAINS.",
                ));
            }
            let base_map = self.0.base_map();
            for record in records {
                let network = record
                    .address
                    .parse()
                    .ok()
                    .and_then(|address| base_map.route_of(address))
                    .map(|route| route.network);
                let values = [
                    Some(record.address),
                    Some(record.name),
                    Some(record.hits.to_string()),
                    Some(record.last_seen.to_string()),
                    network.as_ref().map(|network| network.asn.to_string()),
                    network.map(|network| network.name.into()),
                ];
                let values =
                    values.iter().map(|value| value.as_deref().filter(|value| !value.is_empty()));
                add_record(into, self.record(), self.fields().iter().copied().zip(values))?;
            }
            Ok(())
        })
    }
}

struct Watched(Watches);

impl OwnDocument for Watched {
    fn name(&self) -> &'static str {
        "watches"
    }

    fn record(&self) -> &'static str {
        "watch"
    }

    fn fields(&self) -> &'static [&'static str] {
        &["id", "url", "title", "paused", "unread", "changed", "error", "price", "tag"]
    }

    fn can_be_shared(&self) -> bool {
        false
    }

    fn fill<'a>(
        &'a self,
        caller: &'a Caller,
        constraints: &'a [Constraint],
        into: &'a mut Builder,
    ) -> Filling<'a> {
        let only = |name| {
            demanded(constraints, name, Comparison::Equal)
                .filter(|values| values.len() == 1)
                .map(|values| values[0].clone())
        };
        let filter = WatchFilter { search: only("url"), ..WatchFilter::default() };
        Box::pin(async move {
            let mut paging = Paging::first(1000);
            loop {
                let listing = self.0.list(caller, &filter, paging).await?;
                for watch in listing.items.into_iter().map(|watch| watch.summary) {
                    let values = [
                        Some(watch.id.to_string()),
                        Some(watch.url),
                        Some(watch.title),
                        Some(watch.paused.to_string()),
                        Some(watch.unread.to_string()),
                        watch.changed_at.map(|at| at.to_string()),
                        watch.error,
                        watch.offer.and_then(|offer| offer.price).map(|price| price.to_string()),
                    ];
                    let tags = watch.tags.iter().map(|tag| ("tag", Some(&**tag)));
                    add_record(
                        into,
                        self.record(),
                        self.fields()
                            .iter()
                            .copied()
                            .zip(values.iter().map(Option::as_deref))
                            .chain(tags),
                    )?;
                }
                paging.after = listing.next;
                if paging.after.is_none() {
                    return Ok(());
                }
            }
        })
    }
}

struct Pages(Db);

impl OwnDocument for Pages {
    fn name(&self) -> &'static str {
        "pages"
    }

    fn record(&self) -> &'static str {
        "page"
    }

    fn fields(&self) -> &'static [&'static str] {
        &["url", "title", "kind", "text"]
    }

    fn can_be_shared(&self) -> bool {
        false
    }

    fn fill<'a>(
        &'a self,
        caller: &'a Caller,
        constraints: &'a [Constraint],
        into: &'a mut Builder,
    ) -> Filling<'a> {
        Box::pin(async move {
            let (account, urls, mut after) =
                (caller.person()?.id, demanded(constraints, "url", Comparison::Equal), 0);
            while into.size_bytes() <= PAGES_LIMIT_BYTES {
                let pages = text_index::pages(&self.0, account, urls, after).await?;
                let Some((last, _)) = pages.last() else { return Ok(()) };
                after = *last;
                for (_, page) in pages {
                    let values = [&*page.url, &page.title, &page.kind, &page.text].map(Some);
                    add_record(into, self.record(), self.fields().iter().copied().zip(values))?;
                }
            }
            Err(Problem::invalid(
                "query",
                "“pages” holds more than 256 MiB of text. Give a <url>, or search with plain words.",
            ))
        })
    }
}
