//! What this server is called, and the key that it signs with.

use ed25519_dalek::SigningKey;
use model::Problem;
use store::settings;

use crate::Peers;

const KEY_SETTING: &str = "signing_key";
const DOMAIN_SETTING: &str = "domain";

pub struct Identity {
    pub domain: String,
    pub key: SigningKey,
}

impl Peers {
    /// Read once, so a new domain takes effect in a running server at its next start.
    pub async fn identity(&self) -> store::Result<&Identity> {
        let read = async || {
            let mut fresh = [0; 32];
            getrandom::fill(&mut fresh).expect("the system gives random numbers");
            let key =
                SigningKey::from_bytes(&settings::get_or_init(&self.db, KEY_SETTING, fresh).await?);
            let from_key = || {
                key.verifying_key().as_bytes()[..5]
                    .iter()
                    .fold("node-".to_owned(), |name, byte| format!("{name}{byte:02x}"))
            };
            Ok(Identity {
                domain: settings::get(&self.db, DOMAIN_SETTING).await?.unwrap_or_else(from_key),
                key,
            })
        };
        self.identity.get_or_try_init(read).await
    }

    /// Call this before [`Peers::identity`].
    pub async fn set_domain(&self, domain: &str) -> Result<(), Problem> {
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || ".-_".contains(c);
        if !(1..=253).contains(&domain.len()) || !domain.chars().all(is_allowed) {
            return Err(Problem::invalid(
                "domain",
                "A domain is up to 253 letters, digits, dots, hyphens and underscores.",
            ));
        }
        let mut tx = self.db.begin().await?;
        settings::set(&mut tx, DOMAIN_SETTING, domain.to_lowercase()).await?;
        Ok(tx.commit().await?)
    }
}
