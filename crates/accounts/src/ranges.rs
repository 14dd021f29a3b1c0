//! The private ranges that the owner has opened to members.

use ipnet::IpNet;
use model::account::Role;
use model::{Caller, Problem};
use net::Reach;
use store::settings;

use crate::Accounts;

const SETTING: &str = "member_ranges";

impl Accounts {
    /// How far requests made for an account of this role may go.
    pub async fn reach(&self, role: Role) -> store::Result<Reach> {
        Ok(match role {
            Role::Owner => Reach::Owner,
            Role::Member => Reach::member(self.member_ranges().await?),
            Role::Peer => Reach::Public,
        })
    }

    pub async fn member_ranges(&self) -> store::Result<Vec<IpNet>> {
        Ok(settings::get(&self.db, SETTING).await?.unwrap_or_default())
    }

    /// Takes ranges or single addresses, separated by white space or commas.
    pub async fn set_member_ranges(&self, caller: &Caller, typed: &str) -> Result<(), Problem> {
        caller.owner()?;
        let parse = |word: &str| {
            let range = word.parse().or_else(|_| word.parse::<std::net::IpAddr>().map(IpNet::from));
            let fault = format!("“{word}” is not an address or a range such as 192.168.1.0/24.");
            range.map(|range| range.trunc()).map_err(|_| Problem::invalid("ranges", fault))
        };
        let words = typed.split([',', ';']).flat_map(str::split_whitespace);
        let ranges: Vec<IpNet> = words.map(parse).collect::<Result<_, _>>()?;
        let mut tx = self.db.begin().await?;
        settings::set(&mut tx, SETTING, ranges).await?;
        Ok(tx.commit().await?)
    }
}
