use model::job::{Job, JobAction, JobState, Progress};
use model::{Caller, Event, Problem};
use store::events::{Follower, Scope};
use store::jobs::{self, Failure, Lease, Runner};
use store::{Db, sql};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use crate::member;

store::on_both_databases!(
    a_failed_attempt_resumes_from_its_checkpoint,
    a_job_taken_over_refuses_its_old_worker,
    only_its_owner_can_cancel_a_job,
);

async fn enqueue(db: &Db) -> (Caller, Job) {
    let caller = member(db, "member").await;
    let mut tx = db.begin().await.unwrap();
    let job = jobs::enqueue(&mut tx, caller.person_id().unwrap(), "count", "Count", 40).await;
    tx.commit().await.unwrap();
    (caller, job.unwrap())
}

async fn save(db: &Db, lease: &Lease, done: u64) -> Result<(), Failure> {
    let mut tx = db.begin().await?;
    lease.save(&mut tx, done, &Progress { done, ..Progress::default() }).await?;
    Ok(tx.commit().await?)
}

/// Starts a worker whose jobs hand over their lease and then never finish.
fn stuck_worker(db: &Db) -> mpsc::UnboundedReceiver<Lease> {
    let (sender, leases) = mpsc::unbounded_channel();
    let runner = Runner::new(db, "count", 2, move |lease| {
        sender.send(lease).unwrap();
        std::future::pending()
    });
    tokio::spawn(runner.run(CancellationToken::new()));
    leases
}

async fn a_failed_attempt_resumes_from_its_checkpoint(db: Db) {
    enqueue(&db).await;
    let handle = db.clone();
    let runner = Runner::new(&db, "count", 1, move |lease| {
        let db = handle.clone();
        async move {
            match lease.checkpoint::<u64>()? {
                None => save(&db, &lease, 2).await.and(Err(Failure::Temporary("busy".into()))),
                Some(done) => save(&db, &lease, done + lease.params::<u64>()?).await,
            }
        }
    });
    tokio::spawn(runner.run(CancellationToken::new()));
    let mut follower = Follower::start(&db, Scope::All, Some(0)).await.unwrap();
    loop {
        if let Event::JobUpdated { job } = &follower.next().await.unwrap().frame.event
            && matches!(job.state, JobState::Done | JobState::Failed)
        {
            return assert_eq!((job.state, job.progress.done), (JobState::Done, 42));
        }
    }
}

async fn a_job_taken_over_refuses_its_old_worker(db: Db) {
    enqueue(&db).await;
    let mut leases = stuck_worker(&db);
    let old = leases.recv().await.unwrap();
    save(&db, &old, 1).await.unwrap();
    let new = loop {
        sql("UPDATE jobs SET run_at = 0").commit(&db).await.unwrap();
        let wait = std::time::Duration::from_millis(50);
        if let Ok(lease) = tokio::time::timeout(wait, leases.recv()).await {
            break lease.unwrap();
        }
    };
    assert_eq!(new.checkpoint::<u64>().unwrap(), Some(1));
    assert!(matches!(save(&db, &old, 2).await, Err(Failure::LeaseLost)));
}

async fn only_its_owner_can_cancel_a_job(db: Db) {
    let (caller, job) = enqueue(&db).await;
    let mut leases = stuck_worker(&db);
    let lease = leases.recv().await.unwrap();
    let other = member(&db, "other").await;
    let refused = jobs::control(&db, &other, job.id, JobAction::Cancel).await;
    assert!(matches!(refused, Err(Problem::NotFound(_))));

    jobs::control(&db, &caller, job.id, JobAction::Cancel).await.unwrap();
    assert!(matches!(save(&db, &lease, 1).await, Err(Failure::LeaseLost)));
    let resumed = jobs::control(&db, &caller, job.id, JobAction::Resume).await;
    assert!(matches!(resumed, Err(Problem::Conflict(_))));
}
