//! One storage suite, run on SQLite and on PostgreSQL.

#![allow(clippy::unwrap_used)]

mod events;
mod jobs;
mod queries;

use model::Caller;
use model::account::{Account, Role};
use store::{Db, sql};

async fn member(db: &Db, name: &str) -> Caller {
    let mut tx = db.begin().await.unwrap();
    let insert = sql("INSERT INTO accounts (name, folded_name, role, created_at)
                      VALUES ($1, $1, 'member', 0) RETURNING id");
    let id = insert.bind(name).one(&mut tx).await.unwrap();
    tx.commit().await.unwrap();
    Caller::Account(Account { id, name: name.into(), role: Role::Member, has_password: false })
}
