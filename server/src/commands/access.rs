//! `login` and `token`: ways in for whoever can read the data.

use accounts::Accounts;
use anyhow::{Context, Result};
use model::account::{Role, Secret};
use serde_json::json;
pub use store::settings::SITE_ADDRESS;

use crate::options::{Output, Storage};

pub fn sign_in_link(site_address: &str, code: &Secret) -> String {
    format!("{site_address}/login/{}", code.0)
}

#[derive(clap::Args)]
pub struct Login {
    /// For this member, who has forgotten their password, instead of the owner
    #[arg(long, env = "CYBERSCAPE_USER", value_name = "NAME")]
    user: Option<String>,
    #[command(flatten)]
    storage: Storage,
    #[command(flatten)]
    output: Output,
}

impl Login {
    pub async fn run(self) -> Result<()> {
        let db = self.storage.open().await?;
        let accounts = Accounts::new(&db);
        let mut account = accounts.owner().await?;
        if let Some(name) = self.user {
            let found = accounts.person_named(&name).await?;
            account = found.with_context(|| format!("there is no member named {name}"))?;
        }
        let site: String = store::settings::get(&db, SITE_ADDRESS).await?.unwrap_or_default();
        let link = sign_in_link(&site, &accounts.sign_in_code(account.id).await?);
        db.close().await;
        self.output.print(json!({ "link": link }), &link)
    }
}

#[derive(clap::Args)]
pub struct Token {
    /// For this member, made if absent, instead of the owner
    #[arg(long, env = "CYBERSCAPE_USER", value_name = "NAME", conflicts_with = "peer")]
    user: Option<String>,
    /// For this peer server, made if absent
    #[arg(long, env = "CYBERSCAPE_PEER", value_name = "NAME")]
    peer: Option<String>,
    /// What the token is for, as listed on the account page
    #[arg(long, env = "CYBERSCAPE_LABEL", default_value = "Command line")]
    label: String,
    #[command(flatten)]
    storage: Storage,
    #[command(flatten)]
    output: Output,
}

impl Token {
    pub async fn run(self) -> Result<()> {
        let db = self.storage.open().await?;
        let accounts = Accounts::new(&db);
        let account = match (self.user, self.peer) {
            (Some(name), _) => accounts.named(&name, Role::Member).await?,
            (_, Some(name)) => accounts.named(&name, Role::Peer).await?,
            (None, None) => accounts.owner().await?,
        };
        let token = accounts.token_for(account.id, &self.label).await?;
        db.close().await;
        self.output.print(json!({ "token": token }), &token.0)
    }
}
