//! Finds the source that the same file, range or proxy fed before, and lists an account's sources.

use model::id::SourceId;
use model::survey::SurveyedSource;
use model::world::SourceSummary;
use model::{Caller, Listing, Paging, Problem};
use store::{Tx, sql, sql_built};
use world::Layer;

use crate::Survey;

const LONGEST_LABEL_CHARS: usize = 200;

impl Survey {
    /// The caller's source with this identity, and whether it had to be made.
    pub(crate) async fn source_for(
        &self,
        tx: &mut Tx,
        caller: &Caller,
        layer: Layer,
        identity: &str,
        label: &str,
    ) -> Result<(SourceId, bool), Problem> {
        let account = caller.person()?.id;
        // Two imports of one file at once must agree on the source.
        let lock = sql_built(format!("SELECT id FROM accounts WHERE id = $1 {}", tx.for_update()));
        lock.bind(account).optional::<i64>(&mut *tx).await?;
        let known =
            sql("SELECT source_id FROM source_identities WHERE account_id = $1 AND identity = $2");
        if let Some(source) = known.bind(account).bind(identity).optional(&mut *tx).await? {
            return Ok((source, false));
        }
        let label: String = label.chars().take(LONGEST_LABEL_CHARS).collect();
        let source = self.world.create_source(tx, caller, layer, &label).await?;
        sql("INSERT INTO source_identities (source_id, account_id, identity, summary) VALUES ($1, $2, $3, '')")
            .bind(source)
            .bind(account)
            .bind(identity)
            .execute(tx)
            .await?;
        Ok((source, true))
    }

    pub(crate) async fn summarise(&self, source: SourceId, summary: &str) -> store::Result<()> {
        let update = sql("UPDATE source_identities SET summary = $2 WHERE source_id = $1");
        update.bind(source).bind(summary).commit(&self.db).await.map(drop)
    }

    /// Newest first.
    pub async fn sources(
        &self,
        caller: &Caller,
        paging: Paging,
    ) -> Result<Listing<SurveyedSource>, Problem> {
        let rows =
            sql("SELECT s.id, s.label, s.published, s.created_at, s.layer, COALESCE(i.summary, '')
             FROM sources s LEFT JOIN source_identities i ON i.source_id = s.id
             WHERE s.account_id = $1 AND s.id < $2 ORDER BY s.id DESC LIMIT $3")
            .bind(caller.person()?.id)
            .bind(paging.below())
            .bind(paging.rows_to_read())
            .all(&self.db)
            .await?;
        let surveyed =
            |(id, label, published, created_at, layer, summary): (_, _, _, _, i64, _)| {
                SurveyedSource {
                    source: SourceSummary { id, label, published, created_at },
                    summary,
                    is_own: layer != 0,
                }
            };
        Ok(paging.listing(rows.into_iter().map(surveyed).collect(), |row| row.source.id.0))
    }

    /// Takes all that a source added off the map, and ends whatever still feeds it.
    pub async fn undo(&self, caller: &Caller, source: SourceId) -> Result<(), Problem> {
        let forget = sql("DELETE FROM source_identities WHERE source_id = $1 AND account_id = $2");
        forget.bind(source).bind(caller.person()?.id).commit(&self.db).await?;
        self.world.remove_source(caller, source).await
    }
}
