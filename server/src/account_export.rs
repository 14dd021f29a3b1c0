//! All that is stored for one person, as a zip file. It is written to disk first, a part at a time.

use std::fs::File;
use std::io::{Seek, Write};

use anyhow::Result;
use app::server::{Services, Wired};
use futures::TryStreamExt;
use model::search::SourceKind;
use model::{Caller, Listing, Paging, Problem};
use serde::Serialize;
use serde_json::json;
use watch::Secrets;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::moving;

pub async fn write(services: Services, caller: Caller) -> Result<tokio::fs::File, Problem> {
    caller.person()?;
    let runtime = tokio::runtime::Handle::current();
    let written = tokio::task::spawn_blocking(move || runtime.block_on(fill(&services, &caller)));
    let failed = |error: anyhow::Error| {
        error
            .downcast()
            .unwrap_or_else(|error| Problem::Unavailable(format!("The export failed: {error}.")))
    };
    Ok(written.await.map_err(|crash| failed(crash.into()))?.map_err(failed)?.into())
}

struct Archive(ZipWriter<File>);

impl Archive {
    fn start(&mut self, name: &str) -> Result<&mut impl Write> {
        self.0.start_file(name, SimpleFileOptions::default().large_file(true))?;
        Ok(&mut self.0)
    }

    fn json(&mut self, name: &str, value: impl Serialize) -> Result<()> {
        Ok(self.start(name)?.write_all(&serde_json::to_vec_pretty(&value)?)?)
    }
}

async fn whole<T>(part: impl AsyncFn(Paging) -> Result<Listing<T>, Problem>) -> Result<Vec<T>> {
    let (mut items, mut after) = (Vec::new(), None);
    loop {
        let listing = part(Paging { limit: Some(1000), after }).await?;
        items.extend(listing.items);
        after = listing.next;
        if after.is_none() {
            return Ok(items);
        }
    }
}

async fn fill(services: &Services, caller: &Caller) -> Result<File> {
    let Wired { accounts, city, db, robot, search, survey, world, .. } = &**services;
    let (account, mut archive) = (caller.person()?, Archive(ZipWriter::new(tempfile::tempfile()?)));
    let bookmarks = whole(async |paging| city.bookmarks(caller, paging).await).await?;
    let mut tours = Vec::new();
    for bookmark in &bookmarks {
        if let Some(token) = atlas::MapLink::from_query(bookmark.link.trim_start_matches('/'))?.tour
        {
            tours.push(city.tour(&token).await?);
        }
    }
    let mut sources = search.sources(caller).await?;
    sources.retain(|source| source.kind != SourceKind::BuiltIn);
    let summary = json!({
        "account": account,
        "tokens": accounts.tokens(caller).await?,
        "bookmarks": bookmarks,
        "tours": tours,
        "grants": whole(async |paging| world.grants(caller, paging).await).await?,
        "imports_and_sweeps": whole(async |paging| survey.sources(caller, paging).await).await?,
        "proxy_rules": survey.proxy_rules(caller).await?,
        "saved_crawls": robot.saved(caller).await?,
        "search_sources": sources,
    });
    archive.json("account.json", summary)?;
    archive.json("messages.json", services.chat.own_messages(caller).await?)?;

    let mut watches =
        moving::export(services, caller, moving::Format::Json, Secrets::Masked).await?;
    let file = archive.start("watches.json")?;
    while let Some(part) = watches.try_next().await? {
        file.write_all(part.as_bytes())?;
    }

    for (watch, version) in services.watches.screenshots(caller).await? {
        let jpeg = services.watches.screenshot(caller, version).await?;
        archive.start(&format!("screenshots/{watch}/{version}.jpg"))?.write_all(&jpeg)?;
    }

    for (number, source) in (1..).zip(&sources) {
        if let Some((extension, text)) = search.file_text(caller, &source.name).await? {
            // A source's name may be no file's, and two may differ only in case.
            let stem = source.name.replace(|c: char| !c.is_alphanumeric(), "-");
            archive
                .start(&format!("sources/{number}-{stem}.{extension}"))?
                .write_all(text.as_bytes())?;
        }
    }

    let (file, mut after) = (archive.start("places.jsonl")?, -1);
    while let records @ [_, ..] = &world.own_records(account.id, &mut after).await?[..] {
        let lines = records.iter().map(|record| format!("{}\n", json!(record)));
        file.write_all(lines.collect::<String>().as_bytes())?;
    }

    let kind = Some(model::robot::JOB_KIND);
    for job in whole(async |paging| store::jobs::list(db, caller, kind, paging).await).await? {
        let (request, results) =
            (robot.request(caller, job.id).await?, robot.rows(caller, job.id).await?);
        archive.json(
            &format!("crawls/{}.json", job.id),
            json!({ "request": request, "results": results }),
        )?;
    }
    let mut file = archive.0.finish()?;
    file.rewind()?;
    Ok(file)
}
