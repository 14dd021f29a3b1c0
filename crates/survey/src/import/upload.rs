//! Imports as jobs. The file waits in the database, which is all that workers have in common.

use std::time::Duration;

use bytes::Bytes;
use futures::StreamExt;
use futures::stream::BoxStream;
use model::id::AccountId;
use model::job::Job;
use model::survey::ImportOptions;
use model::{Caller, Problem, Timestamp};
use store::jobs::{self, Failure, Lease};
use store::sql;
use tokio::io::AsyncWriteExt;

use super::{Import, scratch_failed};
use crate::{Reporter, Survey};

const CHUNK_BYTES: usize = 1 << 20;
const LARGEST_BYTES: u64 = 1 << 30;
/// For an upload that broke off, and for a failed import, which can be retried meanwhile.
const KEPT_FOR: Duration = Duration::from_secs(86_400);

type Upload = BoxStream<'static, std::io::Result<Bytes>>;

fn check_size(bytes: u64) -> Result<(), Problem> {
    let limit = "The file is larger than 1 GiB. Gzip it, or use `cyberscape import` on the server.";
    if bytes > LARGEST_BYTES { Err(Problem::invalid("file", limit)) } else { Ok(()) }
}

impl Survey {
    /// `stated_bytes` lets a file that is too large be refused before it is sent.
    pub async fn start_import(
        &self,
        caller: &Caller,
        options: ImportOptions,
        stated_bytes: u64,
        file: Upload,
    ) -> Result<Job, Problem> {
        let (account, upload) = (caller.person()?.id, accounts::random_secret().0);
        check_size(stated_bytes)?;
        if let Err(problem) = self.receive(account, &upload, file).await {
            self.drop_upload(&upload).await?;
            return Err(problem);
        }
        let title = format!(
            "Import of {:.200}",
            if options.name.is_empty() { "a file" } else { &options.name }
        );
        let mut tx = self.db.begin().await?;
        let job = jobs::enqueue(&mut tx, account, "import", &title, (&upload, options)).await?;
        let attach = sql("UPDATE upload_chunks SET job_id = $2 WHERE upload = $1 AND number = 0");
        attach.bind(&upload).bind(job.id).execute(&mut tx).await?;
        tx.commit().await?;
        Ok(job)
    }

    async fn receive(&self, account: AccountId, upload: &str, file: Upload) -> Result<(), Problem> {
        let broken = |error| Problem::invalid("file", format!("The upload broke off: {error}."));
        let (mut file, mut size) = (file.fuse(), 0);
        for number in 0u32.. {
            let mut chunk = Vec::new();
            while chunk.len() < CHUNK_BYTES
                && let Some(part) = file.next().await
            {
                chunk.extend_from_slice(&part.map_err(broken)?);
            }
            size += chunk.len() as u64;
            check_size(size)?;
            if chunk.is_empty() {
                break;
            }
            sql("INSERT INTO upload_chunks (upload, number, account_id, created_at, bytes)
                 VALUES ($1, $2, $3, $4, $5)")
            .bind(upload)
            .bind(number)
            .bind(account)
            .bind(Timestamp::now())
            .bind(chunk)
            .commit(&self.db)
            .await?;
        }
        if size == 0 { Err(Problem::invalid("file", "The file is empty.")) } else { Ok(()) }
    }

    pub(crate) async fn run_import(&self, job: Lease) -> Result<(), Failure> {
        let (upload, options): (String, ImportOptions) = job.params()?;
        let (caller, reporter) = (self.caller_of(&job).await?, Reporter::default());
        let work = async {
            let copy = self.copy_out(&upload).await?;
            let imported = self.import(&caller, Import::new(&*copy, options), &reporter).await;
            // A file that is refused may be anything, and is not kept.
            if let Err(Problem::Invalid { .. }) = imported {
                self.drop_upload(&upload).await?;
            }
            Ok(imported?.to_string())
        };
        self.tracked(&job, &reporter, work).await?;
        Ok(self.drop_upload(&upload).await?)
    }

    async fn copy_out(&self, upload: &str) -> Result<tempfile::TempPath, Problem> {
        let (file, path) = tempfile::NamedTempFile::new().map_err(scratch_failed)?.into_parts();
        let mut file = tokio::fs::File::from_std(file);
        for number in 0u32.. {
            let chunk = sql("SELECT bytes FROM upload_chunks WHERE upload = $1 AND number = $2");
            match chunk.bind(upload).bind(number).optional::<Vec<u8>>(&self.db).await? {
                Some(bytes) => file.write_all(&bytes).await.map_err(scratch_failed)?,
                None if number == 0 => {
                    return Err(Problem::NotFound(
                        "The file is no longer kept. Send it again.".into(),
                    ));
                }
                None => break,
            }
        }
        file.flush().await.map_err(scratch_failed)?;
        Ok(path)
    }

    async fn drop_upload(&self, upload: &str) -> store::Result<()> {
        sql("DELETE FROM upload_chunks WHERE upload = $1")
            .bind(upload)
            .commit(&self.db)
            .await
            .map(drop)
    }

    pub(crate) async fn drop_stale_uploads(&self) -> store::Result<u64> {
        sql("DELETE FROM upload_chunks WHERE upload IN (
                 SELECT upload FROM upload_chunks u LEFT JOIN jobs j ON j.id = u.job_id
                 WHERE u.number = 0 AND (j.state IN ('done', 'cancelled')
                     OR (u.created_at < $1 AND COALESCE(j.state, 'failed') = 'failed')))")
        .bind(Timestamp::now() - KEPT_FOR)
        .commit(&self.db)
        .await
    }
}
