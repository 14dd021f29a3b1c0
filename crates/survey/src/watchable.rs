//! Where a name points and who is in a range, as texts that can be watched like a page.

use std::collections::BTreeSet;
use std::net::IpAddr;

use futures::future::BoxFuture;
use model::watch::WatchDraft;
use model::{Caller, Problem};
use url::Url;
use watch::{BuiltIn, parameter};
use world::HostName;

use crate::Survey;

const MOST_PAIRS: usize = 50_000;

/// `cyberscape:name?host=example.org`, and with `&by=network` only who routes its addresses.
pub struct NameAddresses(pub Survey);

impl BuiltIn for NameAddresses {
    fn text<'a>(&'a self, _: &'a Caller, url: &'a Url) -> BoxFuture<'a, Result<String, Problem>> {
        Box::pin(async move {
            let usage = || Problem::invalid("url", "Write it as cyberscape:name?host=example.org.");
            let name =
                parameter(url, "host").and_then(|host| HostName::parse(&host)).ok_or_else(usage)?;
            let answer = self.0.look_up(vec![name.as_str().into()]).await.pop().flatten();
            let addresses =
                answer.ok_or(Problem::Unavailable("The DNS server gave no answer.".into()))?;
            let (map, by_network) =
                (self.0.world.base_map(), parameter(url, "by").as_deref() == Some("network"));
            let line = |address: &IpAddr| match address {
                _ if !by_network => Some(address.to_string()),
                IpAddr::V4(address) => {
                    Some(map.route_of(*address).map_or("Not routed".into(), |route| {
                        format!("AS{} {}", route.network.asn, route.network.name)
                    }))
                }
                IpAddr::V6(_) => None,
            };
            let lines: BTreeSet<_> = addresses.iter().filter_map(line).collect();
            let lines = if lines.is_empty() {
                "No address".into()
            } else {
                Vec::from_iter(lines).join("\n")
            };
            Ok(format!("Where {} is\n{lines}\n", name.as_str()))
        })
    }
}

/// `cyberscape:range?prefix=192.0.2.0/24`: what the map shows there. It sends no query.
pub struct RangeHosts(pub Survey);

impl BuiltIn for RangeHosts {
    fn text<'a>(
        &'a self,
        caller: &'a Caller,
        url: &'a Url,
    ) -> BoxFuture<'a, Result<String, Problem>> {
        Box::pin(async move {
            let usage =
                || Problem::invalid("url", "Write it as cyberscape:range?prefix=192.0.2.0/24.");
            let range = crate::sweep::parse_range(&parameter(url, "prefix").ok_or_else(usage)?)?;
            let pairs = self.0.world.pairs_in(caller.into(), range, MOST_PAIRS + 1).await?;
            if pairs.len() > MOST_PAIRS {
                return Err(Problem::invalid(
                    "url",
                    "That range has over 50,000 hosts. Watch a smaller one.",
                ));
            }
            let lines: String =
                pairs.iter().map(|(address, name)| format!("{address} {name}\n")).collect();
            Ok(format!("Hosts in {range}\n{lines}"))
        })
    }
}

/// A watch of a range, or of a name, as someone typed it.
pub fn watch_of(subject: &str) -> Result<WatchDraft, Problem> {
    let (url, title) = match (crate::sweep::parse_range(subject), HostName::parse(subject.trim())) {
        (Ok(range), _) => (format!("cyberscape:range?prefix={range}"), format!("Hosts in {range}")),
        (_, Some(name)) => (
            format!("cyberscape:name?host={}", name.as_str()),
            format!("Where {} is", name.as_str()),
        ),
        _ => {
            return Err(Problem::invalid(
                "subject",
                "Give a name, or a range such as 192.168.1.0/24.",
            ));
        }
    };
    Ok(WatchDraft { url, title: Some(title), ..WatchDraft::default() })
}
