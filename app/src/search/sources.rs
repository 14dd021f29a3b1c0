//! The documents that queries can name, and which of them peers see.

use leptos::prelude::*;
use leptos_router::location::Url;
use model::Problem;
use model::search::{OutsideTable, SourceKind, SourceSummary};

use super::Tabs;
use super::calls::{
    list_search_sources, register_table, remove_search_source, share_search_source,
};
use crate::frame::Page;
use crate::ui::{ActionButton, Field, Fields, Form, Loaded, Submit, upload};
use crate::use_viewer;

#[component]
pub fn SourcesPage() -> impl IntoView {
    view! { <Page title="Search" private=true><Tabs /><Sources /></Page> }
}

#[component]
fn Sources() -> impl IntoView {
    let sources = Resource::new(|| (), |()| list_search_sources());
    let row = move |SourceSummary { name, kind, shared, .. }| {
        let own = StoredValue::new(name.clone());
        let share = shared.map(|shared| {
            let toggle = move || async move { share_search_source(own.get_value(), !shared).await.map(|()| sources.refetch()) };
            view! { <ActionButton label=if shared { "Stop sharing" } else { "Share with peers" } action=toggle /> }
        });
        let remove = move || async move {
            remove_search_source(own.get_value()).await.map(|()| sources.refetch())
        };
        let remove = (kind != SourceKind::BuiltIn).then(|| view! { <ActionButton label="Remove" class="danger" action=remove confirm=format!("Remove “{name}”?") /> });
        let kind = match kind {
            SourceKind::BuiltIn if name == "world" && shared.is_some() => {
                "built in; peers would see the commons only"
            }
            SourceKind::BuiltIn => "built in",
            SourceKind::Xml => "XML",
            SourceKind::Json => "JSON",
            SourceKind::Csv => "CSV",
            SourceKind::Table => "database table",
        };
        view! { <li><span>{name}</span><span class="muted">{kind}</span>{share}{remove}</li> }
    };
    let add_file = move |fields: Fields| async move {
        let file = fields.file("file").ok_or_else(|| Problem::invalid("file", "Choose a file."))?;
        let address = format!(
            "/api/v1/sources/{}",
            Url::escape(&fields.optional("name").unwrap_or(file.name()))
        );
        upload::<SourceSummary>(gloo_net::http::Request::put(&address), file).await?;
        fields.clear();
        sources.refetch();
        Ok(())
    };
    let add_table = move |fields: Fields| async move {
        let table = OutsideTable {
            database_url: model::account::Secret(fields.text("database_url").trim().into()),
            table: fields.text("table").trim().into(),
        };
        register_table(fields.optional("name").unwrap_or(table.table.clone()), table).await?;
        fields.clear();
        sources.refetch();
        Ok(())
    };
    view! {
        <section class="card">
            <h2>"Documents"</h2>
            <Loaded from=sources let:sources><ul class="rows">{sources.into_iter().map(row).collect_view()}</ul></Loaded>
        </section>
        <section class="card">
            <h2>"Add a file"</h2>
            <Form class="row" submit=add_file>
                <Field name="file" label="XML, JSON or CSV file" kind="file" />
                <Field name="name" label="Name in queries" placeholder="The file's name" />
                <Submit label="Add file" />
            </Form>
        </section>
        {use_viewer().is_owner().then(|| view! {
            <section class="card">
                <h2>"Add a database table"</h2>
                <p class="hint">"It is only ever read, and afresh for each query."</p>
                <Form class="row" submit=add_table>
                    <Field name="database_url" label="Database" placeholder="postgres://… or sqlite:FILE" required=true />
                    <Field name="table" label="Table" required=true />
                    <Field name="name" label="Name of the table in queries" placeholder="The table's name" />
                    <Submit label="Add table" />
                </Form>
            </section>
        })}
    }
}
