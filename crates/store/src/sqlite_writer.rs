//! SQLite's one writer. Transactions that queue up behind each other share a durable commit,
//! each under a savepoint of its own, and none is told it succeeded before that commit has.

use std::time::{Duration, Instant};

use sqlx::{Connection, Executor, SqliteConnection};
use tokio::sync::{mpsc, oneshot, watch};

use crate::{Error, Result};

/// How long the first transaction of a batch can be kept waiting by later ones starting.
const BATCH_TIME: Duration = Duration::from_millis(10);
/// How often to look for writes by other processes.
const POLL_INTERVAL: Duration = Duration::from_millis(40);

enum Request {
    Begin(oneshot::Sender<Result<Loan>>),
    Close(oneshot::Sender<()>),
}

type Receipt = oneshot::Sender<Result<()>>;

/// The connection, lent for one transaction. Dropping the loan rolls that transaction back.
pub(crate) struct Loan(Option<Lent>);

struct Lent {
    connection: SqliteConnection,
    give_back: oneshot::Sender<(SqliteConnection, Option<Receipt>)>,
}

impl Loan {
    pub(crate) fn connection(&mut self) -> &mut SqliteConnection {
        &mut self.0.as_mut().expect("a loan holds the connection until it ends").connection
    }

    pub(crate) async fn commit(mut self) -> Result<()> {
        let (receipt, committed) = oneshot::channel();
        self.end(Some(receipt));
        committed.await.map_err(|_| Error::Closed)?
    }

    fn end(&mut self, receipt: Option<Receipt>) {
        if let Some(Lent { connection, give_back }) = self.0.take() {
            _ = give_back.send((connection, receipt));
        }
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        self.end(None);
    }
}

pub(crate) struct Writer(mpsc::UnboundedSender<Request>);

impl Writer {
    pub(crate) fn start(connection: SqliteConnection, wake: watch::Sender<()>) -> Self {
        let (sender, requests) = mpsc::unbounded_channel();
        tokio::spawn(serve(connection, requests, wake));
        Self(sender)
    }

    pub(crate) fn closed() -> Self {
        Self(mpsc::unbounded_channel().0)
    }

    pub(crate) async fn begin(&self) -> Result<Loan> {
        let (borrower, loan) = oneshot::channel();
        _ = self.0.send(Request::Begin(borrower));
        loan.await.map_err(|_| Error::Closed)?
    }

    pub(crate) async fn close(&self) {
        let (done, closed) = oneshot::channel();
        _ = self.0.send(Request::Close(done));
        _ = closed.await;
    }
}

/// Ends when the last handle on the database is dropped or closes it.
async fn serve(
    mut connection: SqliteConnection,
    mut requests: mpsc::UnboundedReceiver<Request>,
    wake: watch::Sender<()>,
) -> Option<()> {
    let mut poll = tokio::time::interval(POLL_INTERVAL);
    poll.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    let mut seen_version = None;
    loop {
        let request = tokio::select! {
            request = requests.recv() => request?,
            _ = poll.tick() => {
                let query = sqlx::query_scalar::<_, i64>("PRAGMA data_version");
                let version = query.fetch_one(&mut connection).await.ok();
                if std::mem::replace(&mut seen_version, version) != version {
                    wake.send_replace(());
                }
                continue;
            }
        };
        let mut next = Some(request);
        if let Some(Request::Begin(borrower)) = next.take_if(|r| matches!(r, Request::Begin(_))) {
            (connection, next) = run_batch(connection, borrower, &mut requests).await?;
        }
        if let Some(Request::Close(done)) = next {
            _ = connection.close().await;
            return done.send(()).ok();
        }
    }
}

/// Returns the connection, and the request to close if one arrived meanwhile.
async fn run_batch(
    mut connection: SqliteConnection,
    mut borrower: oneshot::Sender<Result<Loan>>,
    requests: &mut mpsc::UnboundedReceiver<Request>,
) -> Option<(SqliteConnection, Option<Request>)> {
    let mut receipts = Vec::new();
    let mut opening = "BEGIN IMMEDIATE; SAVEPOINT turn";
    let mut started = None;
    let mut closing = None;
    let outcome = loop {
        if let Err(error) = connection.execute(sqlx::query(opening)).await {
            let error = Error::from(error);
            _ = borrower.send(Err(error.clone()));
            break Err(error);
        }
        let started = *started.get_or_insert_with(Instant::now);
        let (give_back, returned) = oneshot::channel();
        // If the borrower has gone, the unsent loan is dropped and so comes straight back.
        _ = borrower.send(Ok(Loan(Some(Lent { connection, give_back }))));
        let receipt;
        (connection, receipt) = returned.await.ok()?;
        let keep = receipt.is_some();
        receipts.extend(receipt);
        match (started.elapsed() < BATCH_TIME).then(|| requests.try_recv().ok()).flatten() {
            Some(Request::Begin(next)) => borrower = next,
            last => {
                closing = last;
                let ending = if keep { "COMMIT" } else { "ROLLBACK TO turn; COMMIT" };
                break connection.execute(sqlx::query(ending)).await.map(drop).map_err(Error::from);
            }
        }
        opening = if keep { "RELEASE turn; SAVEPOINT turn" } else { "ROLLBACK TO turn" };
    };
    if outcome.is_err() {
        // Fails harmlessly if SQLite has rolled back by itself, as it does on a full disk.
        _ = connection.execute("ROLLBACK").await;
    }
    for receipt in receipts {
        _ = receipt.send(outcome.clone());
    }
    Some((connection, closing))
}
