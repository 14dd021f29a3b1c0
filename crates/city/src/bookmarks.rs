//! Saved views and tours. A tour is a bookmark with stops, which anyone who has its link can play.

use atlas::MapLink;
use model::city::{Bookmark, Stop, Tour};
use model::id::BookmarkId;
use model::{Caller, Listing, Paging, Problem};
use store::{Json, sql};

use crate::City;

const MOST_BOOKMARKS: u64 = 1000;
const TITLE_LIMIT_CHARS: usize = 120;
const CAPTION_LIMIT_CHARS: usize = 500;

fn check(stops: &[Stop]) -> Result<(), String> {
    if !(1..=Tour::MOST_STOPS).contains(&stops.len()) {
        return Err(format!("A tour has 1 to {} stops.", Tour::MOST_STOPS));
    }
    for (number, stop) in (1..).zip(stops) {
        if stop.at.is_none() && stop.selection.is_none() {
            return Err(format!("Stop {number} has neither a view nor a selection."));
        }
        if stop.caption.chars().count() > CAPTION_LIMIT_CHARS {
            return Err(format!(
                "The caption of stop {number} is over {CAPTION_LIMIT_CHARS} characters."
            ));
        }
    }
    Ok(())
}

impl City {
    /// Only the camera and the selection of `link` are kept.
    pub async fn add_bookmark(
        &self,
        caller: &Caller,
        title: &str,
        link: &str,
    ) -> Result<Bookmark, Problem> {
        let query = link.split_once('?').map_or(link, |(_, query)| query);
        let link = MapLink::from_query(query).map_err(|error| Problem::invalid("link", error))?;
        if link.camera.is_none() && link.selection.is_none() {
            return Err(Problem::invalid("link", "The link holds neither a view nor a selection."));
        }
        self.save(caller, title, MapLink { grant: None, tour: None, ..link }, None).await
    }

    pub async fn add_tour(&self, caller: &Caller, tour: &Tour) -> Result<Bookmark, Problem> {
        check(&tour.stops).map_err(|reason| Problem::invalid("stops", reason))?;
        let link = MapLink { tour: Some(accounts::random_secret().0), ..MapLink::default() };
        self.save(caller, &tour.title, link, Some(&tour.stops)).await
    }

    pub async fn tour(&self, token: &str) -> Result<Tour, Problem> {
        let row = sql("SELECT title, stops FROM bookmarks WHERE token = $1").bind(token);
        let (title, Json(stops)) =
            row.optional(&self.db).await?.ok_or(Problem::not_found("tour"))?;
        Ok(Tour { title, stops })
    }

    /// The caller's bookmarks and tours, newest first.
    pub async fn bookmarks(
        &self,
        caller: &Caller,
        paging: Paging,
    ) -> Result<Listing<Bookmark>, Problem> {
        let rows = sql("SELECT id, title, link FROM bookmarks
                        WHERE account_id = $1 AND id < $2 ORDER BY id DESC LIMIT $3")
        .bind(caller.person()?.id)
        .bind(paging.below())
        .bind(paging.rows_to_read())
        .all(&self.db)
        .await?;
        let items = rows.into_iter().map(|(id, title, link)| Bookmark { id, title, link });
        Ok(paging.listing(items.collect(), |bookmark| bookmark.id.0))
    }

    pub async fn remove_bookmark(&self, caller: &Caller, id: BookmarkId) -> Result<(), Problem> {
        let delete = sql("DELETE FROM bookmarks WHERE id = $1 AND account_id = $2");
        match delete.bind(id).bind(caller.person()?.id).commit(&self.db).await? {
            0 => Err(Problem::not_found("bookmark")),
            _ => Ok(()),
        }
    }

    async fn save(
        &self,
        caller: &Caller,
        title: &str,
        link: MapLink,
        stops: Option<&Vec<Stop>>,
    ) -> Result<Bookmark, Problem> {
        let (account, title) = (caller.person()?.id, title.trim());
        if !(1..=TITLE_LIMIT_CHARS).contains(&title.chars().count())
            || title.contains(char::is_control)
        {
            let reason = format!("A title is one line of 1 to {TITLE_LIMIT_CHARS} characters.");
            return Err(Problem::invalid("title", reason));
        }
        let mut tx = self.db.begin().await?;
        let count = sql("SELECT COUNT(*) FROM bookmarks WHERE account_id = $1").bind(account);
        if count.one::<u64>(&mut tx).await? >= MOST_BOOKMARKS {
            let reason =
                format!("You have {MOST_BOOKMARKS} bookmarks and tours. Remove one first.");
            return Err(Problem::Conflict(reason));
        }
        let id = sql("INSERT INTO bookmarks (account_id, title, link, token, stops)
                      VALUES ($1, $2, $3, $4, $5) RETURNING id")
        .bind(account)
        .bind(title)
        .bind(link.to_path())
        .bind(link.tour.as_deref())
        .bind(stops.map(Json))
        .one(&mut tx)
        .await?;
        tx.commit().await?;
        Ok(Bookmark { id, title: title.into(), link: link.to_path() })
    }
}
