//! The documents that a caller can name: built in, registered from files, and outside tables.

mod files;
mod own;
mod registry;
mod shape;
mod tables;

use std::collections::HashMap;
use std::sync::Arc;

pub use files::FILE_LIMIT_BYTES;
pub(crate) use files::{FileCache, decode_xml, read_file};
use futures::future::BoxFuture;
use model::search::SourceKind;
use model::{Caller, Problem};
pub(crate) use own::built_in;
use xmlql::{Builder, Constraint, Document, Query};

use crate::Search;

/// The most records that a query may draw from a database into a document.
pub const ROWS_READ: usize = 200_000;

/// A service's data as a document: a root of its name, with one element for each record.
pub trait OwnDocument: Send + Sync + 'static {
    fn name(&self) -> &'static str;
    fn record(&self) -> &'static str;
    /// The names of a record's children, for the editor's outline.
    fn fields(&self) -> &'static [&'static str];
    /// If so, `fill` may be called for a peer once the owner shares it.
    fn can_be_shared(&self) -> bool;
    /// Adds the records that `caller` may see. It may pass over any that fail one of `constraints`.
    fn fill<'a>(
        &'a self,
        caller: &'a Caller,
        constraints: &'a [Constraint],
        into: &'a mut Builder,
    ) -> BoxFuture<'a, Result<(), Problem>>;
}

#[derive(Default)]
pub(crate) struct Loaded {
    /// Under the names that the query uses.
    pub documents: HashMap<String, Arc<Document>>,
    pub known: Vec<String>,
}

/// `NAME.xml` is an alias of `NAME`, and the other way round.
pub(crate) fn is_named(name: &str, asked: &str) -> bool {
    name.strip_suffix(".xml").unwrap_or(name) == asked.strip_suffix(".xml").unwrap_or(asked)
}

fn too_many(name: &str, advice: &str) -> Problem {
    Problem::invalid(
        "query",
        format!("This would read more than {ROWS_READ} records of “{name}”. {advice}"),
    )
}

fn too_big(why: &'static str) -> Problem {
    Problem::invalid("query", format!("The document cannot be built: {why}."))
}

/// One element, with a child for each field that has a value.
pub fn add_record<'a>(
    into: &mut Builder,
    record: &str,
    fields: impl IntoIterator<Item = (&'a str, Option<&'a str>)>,
) -> Result<(), Problem> {
    into.open(record).map_err(too_big)?;
    fields
        .into_iter()
        .try_for_each(|(name, value)| value.map_or(Ok(()), |value| into.leaf(name, value)))
        .map_err(too_big)?;
    into.close();
    Ok(())
}

impl Search {
    pub(crate) async fn load_documents(
        &self,
        caller: &Caller,
        query: &Query,
    ) -> Result<Loaded, Problem> {
        let visible = self.visible(caller).await?;
        let mut documents = HashMap::new();
        for asked in query.documents() {
            let exact = visible.iter().find(|source| source.summary.name == asked);
            let Some(source) = exact
                .or_else(|| visible.iter().find(|source| is_named(&source.summary.name, asked)))
            else {
                continue;
            };
            let document = match (
                source.summary.kind,
                self.own.iter().find(|own| own.name() == source.summary.name),
            ) {
                (SourceKind::BuiltIn, Some(own)) => {
                    if let Some(account) = caller.person_id().filter(|_| own.name() == "pages") {
                        self.index_watches(account).await?;
                    }
                    let mut builder = Builder::new(own.name());
                    own.fill(
                        caller,
                        &query.constraints(asked, own.name(), own.record()),
                        &mut builder,
                    )
                    .await?;
                    Arc::new(builder.finish())
                }
                (SourceKind::Table, _) => Arc::new(self.read_table(source.id, asked, query).await?),
                (kind, _) => self.cached_file(source.id, kind).await?,
            };
            documents.insert(asked.into(), document);
        }
        Ok(Loaded {
            documents,
            known: visible.into_iter().map(|source| source.summary.name).collect(),
        })
    }
}
