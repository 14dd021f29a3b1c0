#![allow(clippy::unwrap_used)]

use accounts::{Accounts, Proof};
use model::account::{Role, Secret};
use model::{Caller, Problem};
use store::{Db, sql};

store::on_both_databases!(
    a_sign_in_link_works_once,
    an_invitation_survives_a_refusal_and_then_works_once,
    a_new_password_ends_other_sessions,
    a_password_has_8_to_1024_characters,
    guessing_is_limited,
    a_token_is_revoked_only_by_its_holder,
    members_and_peers_cannot_act_as_the_owner,
);

fn secret(text: &str) -> Secret {
    Secret(text.into())
}

async fn signed_in(accounts: &Accounts, session: &Secret) -> Option<Caller> {
    accounts.authenticate(&Proof::Session(session.clone())).await.unwrap().map(Caller::Account)
}

async fn owner(accounts: &Accounts) -> Caller {
    Caller::Account(accounts.owner().await.unwrap())
}

async fn a_sign_in_link_works_once(db: Db) {
    let accounts = Accounts::new(&db);
    let code = accounts.first_sign_in_code().await.unwrap().unwrap();
    assert_eq!(signed_in(&accounts, &code).await, None);
    let session = accounts.sign_in_with_code(&code).await.unwrap();
    assert_eq!(signed_in(&accounts, &session).await, Some(owner(&accounts).await));
    assert!(accounts.sign_in_with_code(&code).await.is_err());
    assert_eq!(accounts.first_sign_in_code().await.unwrap(), None);

    accounts.sign_out(&session).await.unwrap();
    assert_eq!(signed_in(&accounts, &session).await, None);
    let late = accounts.first_sign_in_code().await.unwrap().unwrap();
    sql("UPDATE credentials SET expires_at = 1").commit(&db).await.unwrap();
    assert!(accounts.sign_in_with_code(&late).await.is_err());
}

async fn an_invitation_survives_a_refusal_and_then_works_once(db: Db) {
    let accounts = Accounts::new(&db);
    let code = accounts.invite(&owner(&accounts).await, "").await.unwrap();
    assert!(accounts.sign_in_with_code(&code).await.is_err());
    for (name, password, field) in [
        ("OWNER", "long enough", "name"),
        ("a b", "long enough", "name"),
        ("member", "7 chars", "password"),
    ] {
        let refusal = accounts.join(&code, name, secret(password)).await.unwrap_err();
        assert_eq!(refusal.field(), Some(field));
    }
    let session = accounts.join(&code, " Mitgliéd ", secret("8 chars.")).await.unwrap();
    assert_eq!(signed_in(&accounts, &session).await.unwrap().person().unwrap().role, Role::Member);
    assert!(accounts.join(&code, "second", secret("long enough")).await.is_err());
    accounts.sign_in("MITGLIÉD", secret("8 chars."), None).await.unwrap();
}

async fn a_new_password_ends_other_sessions(db: Db) {
    let accounts = Accounts::new(&db);
    let code = accounts.first_sign_in_code().await.unwrap().unwrap();
    let first = accounts.sign_in_with_code(&code).await.unwrap();
    let set = async |current, new| {
        accounts.set_password(&owner(&accounts).await, &first, secret(current), secret(new)).await
    };
    set("", "first password").await.unwrap();
    let second = accounts.sign_in("owner", secret("first password"), None).await.unwrap();

    sql("UPDATE credentials SET created_at = 1").commit(&db).await.unwrap();
    assert_eq!(set("", "second password").await.unwrap_err().field(), Some("current"));
    set("first password", "second password").await.unwrap();
    assert!(signed_in(&accounts, &first).await.is_some());
    assert!(signed_in(&accounts, &second).await.is_none());
    assert!(accounts.sign_in("owner", secret("first password"), None).await.is_err());
}

async fn a_password_has_8_to_1024_characters(db: Db) {
    let accounts = Accounts::new(&db);
    let code = accounts.first_sign_in_code().await.unwrap().unwrap();
    let (session, owner) =
        (accounts.sign_in_with_code(&code).await.unwrap(), owner(&accounts).await);
    for (length, is_taken) in [(7, false), (8, true), (1024, true), (1025, false)] {
        let set = accounts.set_password(&owner, &session, secret(""), secret(&"é".repeat(length)));
        assert_eq!(set.await.is_ok(), is_taken, "{length}");
    }
}

async fn guessing_is_limited(db: Db) {
    let accounts = Accounts::new(&db);
    accounts.owner().await.unwrap();
    let guesses = (0..11).map(|_| accounts.sign_in("owner", secret(""), None));
    let refusals = futures::future::join_all(guesses).await;
    let statuses: Vec<_> = refusals.into_iter().map(|r| r.unwrap_err().http_status()).collect();
    assert_eq!(statuses, [&[401; 10][..], &[429]].concat());
}

async fn a_token_is_revoked_only_by_its_holder(db: Db) {
    let accounts = Accounts::new(&db);
    let member = Caller::Account(accounts.named("member", Role::Member).await.unwrap());
    let token = Proof::Token(accounts.create_token(&member, "backup").await.unwrap());
    let id = accounts.tokens(&member).await.unwrap()[0].id;
    assert!(matches!(
        accounts.revoke(&owner(&accounts).await, id).await,
        Err(Problem::NotFound(_))
    ));
    assert!(accounts.authenticate(&token).await.unwrap().is_some());
    accounts.revoke(&member, id).await.unwrap();
    assert!(accounts.authenticate(&token).await.unwrap().is_none());
}

async fn members_and_peers_cannot_act_as_the_owner(db: Db) {
    let accounts = Accounts::new(&db);
    assert!(accounts.named("owner", Role::Peer).await.is_err());
    let other = accounts.named("other", Role::Member).await.unwrap();
    for (name, role) in [("member", Role::Member), ("peer", Role::Peer)] {
        let caller = Caller::Account(accounts.named(name, role).await.unwrap());
        assert!(matches!(accounts.invite(&caller, "").await, Err(Problem::Forbidden(_))));
        let removed = Accounts::remove(&mut db.begin().await.unwrap(), &caller, other.id).await;
        assert!(matches!(removed, Err(Problem::Forbidden(_))));
        assert!(matches!(
            accounts.set_member_ranges(&caller, "::/0").await,
            Err(Problem::Forbidden(_))
        ));
    }
}
