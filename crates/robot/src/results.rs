//! A crawl as its owner sees it: results, exports, and the questions of its script.

use crawl::export::Format;
use crawl::query::Query;
use crawl::report;
use model::id::JobId;
use model::robot::{CrawlRequest, CrawlResults, Finding};
use model::{Caller, Listing, Paging, Problem};
use store::{Db, Json, Packed, jobs, sql};

use crate::Robot;

const ANSWER_LIMIT_BYTES: usize = 2000;

pub(crate) async fn findings(db: &Db, job: JobId) -> store::Result<Vec<Finding>> {
    let batches = sql("SELECT findings FROM crawl_findings WHERE job_id = $1 ORDER BY id");
    let batches: Vec<Packed<Vec<Finding>>> = batches.bind(job).all(db).await?;
    Ok(batches.into_iter().flat_map(|batch| batch.0).collect())
}

pub(crate) async fn rows(
    db: &Db,
    job: JobId,
    request: &CrawlRequest,
) -> store::Result<Vec<Finding>> {
    let is_join = request.query.parse().is_ok_and(|query: Query| query.is_join);
    Ok(report::arrange(findings(db, job).await?, request.report, is_join))
}

/// For a list without ids, where `after` is how many items to pass over.
pub(crate) fn part_of<T>(all: Vec<T>, paging: Paging) -> Listing<T> {
    let numbered = (1..).zip(all).skip(paging.after.unwrap_or(0).max(0) as usize);
    let part = paging.listing(numbered.take(paging.rows_to_read() as usize).collect(), |one| one.0);
    Listing { items: part.items.into_iter().map(|(_, item)| item).collect(), next: part.next }
}

impl Robot {
    pub async fn request(&self, caller: &Caller, id: JobId) -> Result<CrawlRequest, Problem> {
        let query = sql("SELECT request FROM crawls WHERE job_id = $1 AND account_id = $2");
        let request = query.bind(id).bind(caller.person()?.id).optional(&self.db).await?;
        request.map(|Json(request)| request).ok_or_else(|| Problem::not_found("crawl"))
    }

    /// Every row so far, in the order of its report.
    pub async fn rows(&self, caller: &Caller, id: JobId) -> Result<Vec<Finding>, Problem> {
        Ok(rows(&self.db, id, &self.request(caller, id).await?).await?)
    }

    pub async fn results(
        &self,
        caller: &Caller,
        id: JobId,
        paging: Paging,
    ) -> Result<CrawlResults, Problem> {
        let (request, job) =
            (self.request(caller, id).await?, jobs::get(&self.db, caller, id).await?);
        let rows = rows(&self.db, id, &request).await?;
        let (charts, total) = (report::charts(&rows, request.report), rows.len() as u64);
        let Listing { items, next } = part_of(rows, paging);
        let open = sql("SELECT question FROM crawl_questions JOIN jobs ON id = job_id
             WHERE id = $1 AND answer IS NULL AND state NOT IN ('done', 'cancelled')
             ORDER BY question");
        let questions = open.bind(id).all(&self.db).await?;
        Ok(CrawlResults { job, questions, charts, total, items, next })
    }

    pub async fn export(
        &self,
        caller: &Caller,
        id: JobId,
        format: Format,
    ) -> Result<Vec<u8>, Problem> {
        let request = self.request(caller, id).await?;
        format.write(
            &crate::title_of(&request),
            request.report,
            &rows(&self.db, id, &request).await?,
        )
    }

    /// The first answer to a question stands. It may come before the question has been stored.
    pub async fn answer(
        &self,
        caller: &Caller,
        id: JobId,
        question: &str,
        answer: &str,
    ) -> Result<(), Problem> {
        self.request(caller, id).await?;
        if answer.len().max(question.len()) > ANSWER_LIMIT_BYTES {
            return Err(Problem::invalid("answer", "An answer is at most 2,000 bytes."));
        }
        let mut tx = self.db.begin().await?;
        let stored = sql("INSERT INTO crawl_questions (job_id, question, answer) VALUES $rows
             ON CONFLICT (job_id, question) DO UPDATE SET answer = excluded.answer
             WHERE crawl_questions.answer IS NULL");
        if stored.rows([(id, question, answer.trim())]).execute(&mut tx).await? == 0 {
            return Err(Problem::Conflict("That question has been answered already.".into()));
        }
        Ok(tx.commit().await?)
    }

    /// Stops it, and removes its results and its searchable text. Its buildings stay.
    pub async fn remove(&self, caller: &Caller, id: JobId) -> Result<(), Problem> {
        self.request(caller, id).await?;
        Ok(sql("DELETE FROM jobs WHERE id = $1").bind(id).commit(&self.db).await.map(drop)?)
    }
}
