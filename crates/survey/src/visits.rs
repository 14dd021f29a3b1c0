//! The server's side of the proxy: who may use it, each account's rules, and storing its counts.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use accounts::Proof;
use futures::future::BoxFuture;
use ipnet::IpNet;
use model::account::{Account, Secret};
use model::id::AccountId;
use model::survey::{ProxyRules, VisitBatch, Visits};
use model::{Caller, Problem, Timestamp};
use net::{Guard, Reach};
use proxy::{Gate, Pass, Tally};
use store::{Json, sql};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;
use world::{HostName, Layer, Observation};

use crate::Survey;

/// Also how soon a revoked token or a changed rule applies.
const STORE_EVERY: Duration = Duration::from_secs(1);
const BATCHES_REMEMBERED_FOR: Duration = Duration::from_secs(365 * 86_400);
const MOST_VISITS: usize = 10_000;
const MOST_NEVER: usize = 1000;

impl Survey {
    pub async fn proxy_rules(&self, caller: &Caller) -> Result<ProxyRules, Problem> {
        let rules =
            sql("SELECT rules FROM proxy_settings WHERE account_id = $1").bind(caller.person()?.id);
        Ok(rules.optional(&self.db).await?.map(|Json(rules)| rules).unwrap_or_default())
    }

    pub async fn set_proxy_rules(
        &self,
        caller: &Caller,
        rules: ProxyRules,
    ) -> Result<ProxyRules, Problem> {
        let account = caller.person()?.id;
        let rules = ProxyRules { never: Self::checked_hosts(&rules.never)?, ..rules };
        sql("INSERT INTO proxy_settings (account_id, rules) VALUES ($1, $2)
             ON CONFLICT (account_id) DO UPDATE SET rules = excluded.rules")
        .bind(account)
        .bind(Json(&rules))
        .commit(&self.db)
        .await?;
        Ok(rules)
    }

    /// Hosts for [`ProxyRules::never`], from names, `*.name` or URLs.
    pub fn checked_hosts(typed: &[String]) -> Result<Vec<String>, Problem> {
        if typed.len() > MOST_NEVER {
            return Err(Problem::invalid("never", "List at most 1,000 hosts."));
        }
        let host = |text: &String| {
            let url = net::parse_page_address(text.trim().trim_start_matches(['*', '.'])).ok();
            let host =
                url.and_then(|url| Some(url.host_str()?.trim_matches(['[', ']', '.']).to_owned()));
            host.ok_or_else(|| Problem::invalid("never", format!("“{text}” is not a host.")))
        };
        typed.iter().map(host).collect()
    }

    /// Records a proxy's counts, once, and returns the rules that it should follow.
    pub async fn record_visits(
        &self,
        caller: &Caller,
        batch: &VisitBatch,
    ) -> Result<ProxyRules, Problem> {
        let (account, rules) = (caller.person()?.id, self.proxy_rules(caller).await?);
        if batch.visits.len() > MOST_VISITS || !(1..=64).contains(&batch.id.len()) {
            let limits = "A batch has an id of 1 to 64 bytes, and at most 10,000 entries.";
            return Err(Problem::invalid("visits", limits));
        }
        self.store_visits(caller, &rules, &batch.visits, Some((account, &batch.id))).await?;
        Ok(rules)
    }

    async fn store_visits(
        &self,
        caller: &Caller,
        rules: &ProxyRules,
        visits: &[Visits],
        batch: Option<(AccountId, &str)>,
    ) -> Result<(), Problem> {
        let at = Timestamp::now();
        let seen = |visits: &Visits| Observation {
            name: HostName::parse(&visits.host),
            address: Some(visits.address),
            hits: visits.count,
            at,
        };
        let allowed =
            visits.iter().filter(|visits| rules.records(&visits.host.to_ascii_lowercase()));
        let seen: Vec<_> = allowed.map(seen).collect();
        if seen.is_empty() {
            return Ok(());
        }
        let mut tx = self.db.begin().await?;
        if let Some((account, id)) = batch {
            let first_time = sql("INSERT INTO proxy_batches (account_id, batch, created_at)
                                  VALUES ($1, $2, $3) ON CONFLICT DO NOTHING");
            if first_time.bind(account).bind(id).bind(at).execute(&mut tx).await? == 0 {
                return Ok(());
            }
        }
        let layer = Layer::Account(caller.person()?.id);
        let (source, _) =
            self.source_for(&mut tx, caller, layer, "proxy", "Browsing proxy").await?;
        self.world.observe(&mut tx, layer, source.into(), &seen).await?;
        Ok(tx.commit().await?)
    }

    pub(crate) async fn forget_old_batches(&self) -> store::Result<u64> {
        let old = sql("DELETE FROM proxy_batches WHERE created_at < $1");
        old.bind(Timestamp::now() - BATCHES_REMEMBERED_FOR).commit(&self.db).await
    }

    /// Clients need a token, except those in `allowed` and, if `listener` is on loopback, this
    /// machine's. Those count as the owner's visits.
    pub async fn serve_proxy(
        self,
        listener: TcpListener,
        allowed: Vec<IpNet>,
        shutdown: CancellationToken,
    ) {
        let is_local = listener.local_addr().is_ok_and(|address| address.ip().is_loopback());
        let guard = Guard::new(self.resolver.clone());
        let door = Arc::new(Door { survey: self, is_local, allowed, state: Mutex::default() });
        let _serving =
            AbortOnDropHandle::new(tokio::spawn(proxy::serve(listener, guard, door.clone())));
        while !shutdown.is_cancelled() {
            shutdown.run_until_cancelled(tokio::time::sleep(STORE_EVERY)).await;
            door.store_counts().await;
        }
    }
}

struct Door {
    survey: Survey,
    is_local: bool,
    allowed: Vec<IpNet>,
    state: Mutex<Admitted>,
}

#[derive(Default)]
struct Admitted {
    /// By token, until counts are next stored.
    passes: HashMap<Option<String>, Pass>,
    tallies: HashMap<AccountId, (Account, Arc<Tally>)>,
}

impl Door {
    fn state(&self) -> MutexGuard<'_, Admitted> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn pass_for(&self, token: Option<&str>) -> Result<Pass, Problem> {
        let key = token.map(str::to_owned);
        if let Some(pass) = self.state().passes.get(&key) {
            return Ok(pass.clone());
        }
        let accounts = &self.survey.accounts;
        let account = match token {
            None => accounts.owner().await?,
            Some(token) => (accounts.authenticate(&Proof::Token(Secret(token.into()))).await?)
                .ok_or(Problem::Unauthenticated(
                    "That is not an API token of this server.".into(),
                ))?,
        };
        let rules = self.survey.proxy_rules(&Caller::Account(account.clone())).await?;
        let reach = accounts.reach(account.role).await?;
        let mut state = self.state();
        let tally =
            state.tallies.entry(account.id).or_insert_with(|| (account, Arc::default())).1.clone();
        tally.set_rules(rules);
        Ok(state.passes.entry(key).or_insert(Pass { reach, tally }).clone())
    }

    async fn store_counts(&self) {
        self.state().passes.clear();
        let tallies: Vec<_> = self.state().tallies.values().cloned().collect();
        for (account, tally) in tallies {
            let (id, caller, visits) = (account.id, Caller::Account(account), tally.take());
            if visits.is_empty() {
                continue;
            }
            let storing = async {
                self.survey.accounts.get(id).await?;
                let rules = self.survey.proxy_rules(&caller).await?;
                self.survey.store_visits(&caller, &rules, &visits, None).await
            };
            match storing.await {
                Ok(()) | Err(Problem::NotFound(_)) => {}
                Err(error) => {
                    tracing::warn!(%error, "the proxy's counts wait for the database");
                    tally.put_back(visits);
                }
            }
        }
    }
}

impl Gate for Door {
    fn admit<'a>(
        &'a self,
        client: IpAddr,
        token: Option<&'a str>,
    ) -> BoxFuture<'a, Result<Pass, Problem>> {
        Box::pin(async move {
            if token.is_some() {
                return self.pass_for(token).await;
            }
            if !self.is_local && !self.allowed.iter().any(|range| range.contains(&client)) {
                let how = "Give an API token as the proxy's password, with any user name.";
                return Err(Problem::Unauthenticated(how.into()));
            }
            Ok(Pass { reach: Reach::of_requester(client), ..self.pass_for(None).await? })
        })
    }
}
