use std::time::Duration;

use model::{Event, Timestamp};
use store::events::{self, Audience, Follower, Scope};
use store::testing::Scratch;
use store::{Db, Dialect};

use crate::member;

store::on_both_databases!(
    concurrent_writers_reach_a_follower_in_order,
    a_follower_that_falls_behind_misses_nothing,
    events_reach_only_their_audience,
    a_pruned_or_foreign_cursor_gets_a_reset,
);

const CHANGED: Event = Event::WorldChanged { commons: true };

async fn emit(db: &Db, audience: impl Into<Audience> + Copy, count: usize) {
    let mut tx = db.begin().await.unwrap();
    (0..count).for_each(|_| tx.emit(audience, CHANGED));
    tx.commit().await.unwrap();
}

async fn next_seqs(follower: &mut Follower, count: usize) -> Vec<i64> {
    let mut seqs = Vec::new();
    while seqs.len() < count {
        let event = tokio::time::timeout(Duration::from_secs(30), follower.next()).await;
        seqs.push(event.expect("an event was missed").unwrap().frame.seq);
    }
    seqs
}

async fn concurrent_writers_reach_a_follower_in_order(db: Db) {
    let mut follower = Follower::start(&db, Scope::All, None).await.unwrap();
    for _ in 0..8 {
        let db = db.clone();
        tokio::spawn(async move {
            for _ in 0..25 {
                emit(&db, Audience::Everyone, 1).await;
            }
        });
    }
    assert_eq!(next_seqs(&mut follower, 200).await, Vec::from_iter(1..=200));
}

async fn a_follower_that_falls_behind_misses_nothing(db: Db) {
    let mut slow = Follower::start(&db, Scope::All, None).await.unwrap();
    let mut fast = Follower::start(&db, Scope::All, None).await.unwrap();
    emit(&db, Audience::Everyone, 1).await;
    assert_eq!(next_seqs(&mut slow, 1).await, [1]);
    emit(&db, Audience::Everyone, 3000).await;
    next_seqs(&mut fast, 3001).await;
    assert_eq!(next_seqs(&mut slow, 3000).await, Vec::from_iter(2..=3001));
}

async fn events_reach_only_their_audience(db: Db) {
    let first = member(&db, "first").await.person_id().unwrap();
    let second = member(&db, "second").await.person_id().unwrap();
    let mut guest = Follower::start(&db, Scope::VisibleTo(None), Some(0)).await.unwrap();
    let mut own = Follower::start(&db, Scope::VisibleTo(Some(first)), Some(0)).await.unwrap();
    // The first round is replayed from the table, the second arrives live.
    for offset in [0, 3] {
        emit(&db, second, 1).await;
        emit(&db, first, 1).await;
        emit(&db, Audience::Everyone, 1).await;
        assert_eq!(next_seqs(&mut guest, 1).await, [offset + 3]);
        assert_eq!(next_seqs(&mut own, 2).await, [offset + 2, offset + 3]);
    }
}

async fn a_pruned_or_foreign_cursor_gets_a_reset(db: Db) {
    emit(&db, Audience::Everyone, 5).await;
    events::prune(&db, Timestamp::now() - events::KEPT_FOR).await.unwrap();
    let first_after = async |after| {
        let mut follower = Follower::start(&db, Scope::All, Some(after)).await.unwrap();
        let frame = follower.next().await.unwrap().frame.clone();
        (frame.seq, frame.event)
    };
    assert_eq!(first_after(1).await, (2, CHANGED));

    events::prune(&db, Timestamp::now() + events::KEPT_FOR).await.unwrap();
    assert_eq!(first_after(0).await, (5, CHANGED));
    let mut service = Follower::resume(&db, 1).await.unwrap();
    assert_eq!(service.next().await.unwrap().frame.event, CHANGED);
    assert_eq!(first_after(4).await, (5, CHANGED));
    assert_eq!(first_after(3).await, (5, Event::Reset));
    assert_eq!(first_after(6).await, (5, Event::Reset));
}

#[tokio::test]
async fn another_process_is_heard() {
    for dialect in [Dialect::Sqlite, Dialect::Postgres] {
        let scratch = Scratch::new(dialect).await;
        let (server, command) = (scratch.open().await, scratch.open().await);
        let mut wakeups = server.wakeups();
        for _ in 0..3 {
            wakeups.mark_unchanged();
            emit(&command, Audience::Everyone, 1).await;
            tokio::time::timeout(Duration::from_secs(30), wakeups.changed())
                .await
                .unwrap()
                .unwrap();
        }
    }
}
