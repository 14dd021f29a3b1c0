//! Registering sources, listing them, and choosing which of them peers see.

use model::search::{OutsideTable, SourceKind, SourceSummary};
use model::{Caller, Problem};
use store::{Named, settings, sql};

use super::{files, is_named, shape};
use crate::{Search, compute};

const SHARED_SETTING: &str = "search_shared";
const NAME_LIMIT_CHARS: usize = 100;
const MOST_PER_ACCOUNT: usize = 200;

pub(super) struct Visible {
    /// 0 for one that is built in.
    pub id: i64,
    pub summary: SourceSummary,
}

impl Search {
    pub async fn sources(&self, caller: &Caller) -> Result<Vec<SourceSummary>, Problem> {
        caller.person()?;
        Ok(self.visible(caller).await?.into_iter().map(|source| source.summary).collect())
    }

    /// An XML, JSON or CSV file, in place of any source of that name.
    pub async fn register_file(
        &self,
        caller: &Caller,
        name: &str,
        file: impl AsRef<[u8]> + Send + 'static,
        shared: bool,
    ) -> Result<SourceSummary, Problem> {
        self.check_new(caller, name, shared).await?;
        let file_name = name.to_owned();
        let (kind, document, packed) = compute(move || {
            let (kind, text) = files::decode(&file_name, file.as_ref())?;
            Ok((kind, files::parse(kind, &text)?, store::pack(&text, "")?))
        })
        .await?;
        let (id, summary) =
            self.store(caller, name, kind, shared, shape::outline(document.root()), packed).await?;
        self.files.keep(id, document.into());
        Ok(summary)
    }

    pub async fn register_table(
        &self,
        caller: &Caller,
        name: &str,
        table: OutsideTable,
        shared: bool,
    ) -> Result<SourceSummary, Problem> {
        caller.owner()?;
        self.check_new(caller, name, shared).await?;
        let shape = self.table_shape(&table).await?;
        let packed = store::pack(&serde_json::json!(table).to_string(), "")?;
        Ok(self.store(caller, name, SourceKind::Table, shared, shape, packed).await?.1)
    }

    pub async fn share_source(
        &self,
        caller: &Caller,
        name: &str,
        shared: bool,
    ) -> Result<(), Problem> {
        let owner = caller.owner()?.id;
        let mut built_ins = self.shared_built_ins().await?;
        let mut tx = self.db.begin().await?;
        if self.own.iter().any(|own| own.name() == name && own.can_be_shared()) {
            built_ins.retain(|other| other != name);
            built_ins.extend(shared.then(|| name.into()));
            settings::set(&mut tx, SHARED_SETTING, built_ins).await?;
        } else {
            let update =
                sql("UPDATE search_sources SET shared = $3 WHERE account_id = $1 AND name = $2");
            if update.bind(owner).bind(name).bind(shared).execute(&mut tx).await? == 0 {
                return Err(Problem::not_found("source that can be shared"));
            }
        }
        Ok(tx.commit().await?)
    }

    pub async fn remove_source(&self, caller: &Caller, name: &str) -> Result<(), Problem> {
        let account = caller.person()?.id;
        let mut tx = self.db.begin().await?;
        let delete =
            sql("DELETE FROM search_sources WHERE account_id = $1 AND name = $2 RETURNING id");
        let id = delete.bind(account).bind(name).optional(&mut tx).await?;
        self.files.forget(id.ok_or_else(|| Problem::not_found("source"))?);
        Ok(tx.commit().await?)
    }

    /// The usual extension and the text of one of the caller's sources, if it is a file.
    pub async fn file_text(
        &self,
        caller: &Caller,
        name: &str,
    ) -> Result<Option<(&'static str, String)>, Problem> {
        let select =
            sql("SELECT kind, content FROM search_sources WHERE account_id = $1 AND name = $2");
        let row: Option<(_, Vec<u8>)> =
            select.bind(caller.person()?.id).bind(name).optional(&self.db).await?;
        let (extension, content) = match row {
            Some((Named(SourceKind::Xml), content)) => ("xml", content),
            Some((Named(SourceKind::Json), content)) => ("json", content),
            Some((Named(SourceKind::Csv), content)) => ("csv", content),
            _ => return Ok(None),
        };
        Ok(Some((extension, store::unpack(&content, "")?)))
    }

    pub(crate) async fn shared_built_ins(&self) -> store::Result<Vec<String>> {
        Ok(settings::get(&self.db, SHARED_SETTING).await?.unwrap_or_default())
    }

    /// A person's own, or for a peer what the owner shares.
    pub(super) async fn visible(&self, caller: &Caller) -> Result<Vec<Visible>, Problem> {
        let is_peer = caller.is_peer();
        let (can_share, shared) = (caller.owner().is_ok(), self.shared_built_ins().await?);
        let is_shared = |name: &str| shared.iter().any(|shared| shared == name);
        let built_in = self.own.iter().filter(|own| !is_peer || is_shared(own.name())).map(|own| {
            let shared = (can_share && own.can_be_shared()).then(|| is_shared(own.name()));
            let shape = shape::of_records(own.name(), own.record(), own.fields());
            Visible {
                id: 0,
                summary: SourceSummary {
                    name: own.name().into(),
                    kind: SourceKind::BuiltIn,
                    shared,
                    shape,
                },
            }
        });
        let select = sql(
            "SELECT id, name, kind, shared, shape FROM search_sources WHERE account_id = $1 OR ($2 AND shared) ORDER BY name",
        );
        let rows: Vec<(_, _, _, bool, _)> =
            select.bind(caller.person_id()).bind(is_peer).all(&self.db).await?;
        let registered = rows.into_iter().map(|(id, name, Named(kind), shared, shape)| Visible {
            id,
            summary: SourceSummary { name, kind, shared: can_share.then_some(shared), shape },
        });
        Ok(built_in.chain(registered).collect())
    }

    pub(super) async fn content(&self, id: i64) -> Result<Vec<u8>, Problem> {
        let content = sql("SELECT content FROM search_sources WHERE id = $1")
            .bind(id)
            .optional(&self.db)
            .await?;
        content.ok_or_else(|| {
            Problem::Unavailable("The source was replaced just now. Ask again.".into())
        })
    }

    async fn check_new(&self, caller: &Caller, name: &str, shared: bool) -> Result<(), Problem> {
        if shared { caller.owner() } else { caller.person() }?;
        if !(1..=NAME_LIMIT_CHARS).contains(&name.chars().count())
            || name.contains(|c: char| c.is_control() || "\"&".contains(c))
        {
            return Err(Problem::invalid(
                "name",
                format!(
                    "A name is 1 to {NAME_LIMIT_CHARS} characters, without quotes or ampersands."
                ),
            ));
        }
        if self.own.iter().any(|own| own.name() == name) {
            return Err(Problem::invalid(
                "name",
                format!("“{name}” is the name of a built-in document."),
            ));
        }
        let others = self
            .visible(caller)
            .await?
            .into_iter()
            .filter(|source| source.id > 0 && !is_named(&source.summary.name, name));
        match others.count() {
            MOST_PER_ACCOUNT.. => Err(Problem::Conflict(format!(
                "An account has at most {MOST_PER_ACCOUNT} sources."
            ))),
            _ => Ok(()),
        }
    }

    async fn store(
        &self,
        caller: &Caller,
        name: &str,
        kind: SourceKind,
        shared: bool,
        shape: String,
        content: Vec<u8>,
    ) -> Result<(i64, SourceSummary), Problem> {
        let account = caller.person()?.id;
        let mut tx = self.db.begin().await?;
        let delete = sql("DELETE FROM search_sources
                          WHERE account_id = $1 AND name IN ($2, $2 || '.xml') RETURNING id");
        let delete = delete.bind(account).bind(name.strip_suffix(".xml").unwrap_or(name));
        delete.all(&mut tx).await?.into_iter().for_each(|old| self.files.forget(old));
        let insert = sql(
            "INSERT INTO search_sources (account_id, name, kind, shared, shape, content) VALUES $rows RETURNING id",
        );
        let id = insert
            .rows([(account, name, Named(kind), shared, &shape, content)])
            .one(&mut tx)
            .await?;
        tx.commit().await?;
        Ok((
            id,
            SourceSummary {
                name: name.into(),
                kind,
                shared: caller.owner().is_ok().then_some(shared),
                shape,
            },
        ))
    }
}
