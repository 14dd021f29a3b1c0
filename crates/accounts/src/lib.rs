//! People, their credentials, and how far their requests may reach.
//!
//! There is one owner, made on first use, and no default password or open sign-up. Methods that
//! take no [`model::Caller`] are for the command line, where access to the data is the permission.

mod credentials;
mod passwords;
mod people;
mod ranges;
mod sessions;

use std::sync::Arc;

pub use credentials::{Proof, random_secret, secret_hash};
use store::Db;
use tokio::sync::OnceCell;

#[derive(Clone)]
pub struct Accounts {
    db: Db,
    gate: Arc<passwords::Gate>,
    instance_id: Arc<OnceCell<String>>,
}

impl Accounts {
    pub fn new(db: &Db) -> Self {
        Self { db: db.clone(), gate: Arc::default(), instance_id: Arc::default() }
    }

    /// Tells this instance's cookie from that of another on the same host: cookies ignore ports.
    pub async fn instance_id(&self) -> store::Result<&str> {
        let first =
            || secret_hash(&random_secret().0)[..4].iter().map(|b| format!("{b:02x}")).collect();
        let read = || store::settings::get_or_init(&self.db, "instance_id", first());
        self.instance_id.get_or_try_init(read).await.map(String::as_str)
    }
}
