//! The **Share view** button and its dialog.

use atlas::hilbert::{Lot, address_at};
use atlas::{MapLink, Place, Selection};
use leptos::prelude::*;
use model::world::{GrantPreview, IssuedGrant};

use super::calls::{create_grant, is_shown_to_guests, preview_grant, revoke_grant};
use super::{OutsideLink, describe};
use crate::map::use_map;
use crate::places::counted;
use crate::ui::{ActionButton, Dialog, Fields, Form, Submit, use_clock};
use crate::use_viewer;

#[derive(Clone)]
enum Step {
    /// The link shows what any visitor sees.
    Plain,
    Choosing(GrantPreview),
    Granted(IssuedGrant),
}

#[component]
pub fn ShareView() -> impl IntoView {
    let (open, clock) = (RwSignal::new(false), use_clock());
    view! {
        <button type="button" class="primary" disabled=move || !clock.is_hydrated() on:click=move |_| open.set(true)>
            "Share view"
        </button>
        <Dialog title="Share this view" open>
            <Sharing />
        </Dialog>
    }
}

#[component]
fn Sharing() -> impl IntoView {
    let (step, is_signed_in) = (RwSignal::new(Step::Plain), use_viewer().is_signed_in());
    let current = use_map().link();
    let choose = move || async move {
        let preview = preview_grant(focus_of(&current.get_untracked())).await?;
        step.try_set(Step::Choosing(preview));
        Ok(())
    };
    move || {
        match step.get() {
        Step::Plain => view! {
            <p>"Anyone with this link sees this view, with the base map and the commons. They need no account."</p>
            <Link grant=None />
            {is_signed_in.then(|| view! {
                <div class="row share-own">
                    <span class="muted">"Your own places are left out."</span>
                    <ActionButton label="Include my own places…" action=choose />
                </div>
            })}
        }
        .into_any(),
        Step::Choosing(preview) => view! { <Choice preview step /> }.into_any(),
        Step::Granted(IssuedGrant { grant, token }) => {
            let revoke = move || async move { revoke_grant(grant.id).await.map(|()| _ = step.try_set(Step::Plain)) };
            view! {
                <p>{format!("Anyone with this link also sees {} of yours. Copy it now: it is not shown again.",
                    counted(grant.places.len() as u64, "place"))}</p>
                <Link grant=Some(token.0) />
                <div class="row share-own">
                    <span class="muted">"You can also revoke it later, on your account page."</span>
                    <ActionButton label="Revoke" action=revoke />
                </div>
            }
            .into_any()
        }
    }
    }
}

/// The selected place, or else the lot at the centre of the view.
fn focus_of(link: &MapLink) -> Option<Place> {
    match &link.selection {
        Some(Selection::Place(place)) => Some(place.clone()),
        _ => link.camera.map(|at| Place::Lot(address_at(Lot { x: at.x as u16, y: at.y as u16 }))),
    }
}

/// The current view as a link that carries `grant`, and never one that the page was opened with.
#[component]
fn Link(grant: Option<String>) -> impl IntoView {
    let (map, grant) = (use_map(), StoredValue::new(grant));
    // A docked host is selected by its name, so it stays out until it is known to be no secret.
    let docked = Memo::new(move |_| match map.selection().get() {
        Some(Selection::Place(place @ Place::Dock(_))) => Some(place),
        _ => None,
    });
    let is_shown = LocalResource::new(move || {
        let (place, grant) = (docked.get(), grant.get_value());
        async move { is_shown_to_guests(place?, grant).await.ok() }
    });
    let is_withheld = move || docked.read().is_some() && is_shown.get() != Some(Some(true));
    let path = Signal::derive(move || {
        let MapLink { camera, selection, tour, .. } = map.link().get();
        let selection = selection.filter(|_| !is_withheld());
        MapLink { camera, selection, tour, grant: grant.get_value() }.to_path()
    });
    let no_picture = RwSignal::new(false);
    view! {
        <OutsideLink label="Link" path />
        {move || (is_withheld() && is_shown.get().is_some()).then(|| view! {
            <p class="hint">"The selected host is not in the link, because its name is only on your map."</p>
        })}
        <div class="row">
            <button type="button" on:click=move |_| no_picture.set(super::picture::save().is_err())>"Save as PNG"</button>
            <a class="button" download="" href=move || format!("/saved.html{}", &path.read()[1..])>"Save as HTML file"</a>
        </div>
        {move || no_picture.get().then(|| view! { <p class="error" role="alert">"There is no picture to save."</p> })}
        <p class="hint">"The picture shows all that you see. The file shows what the link does, and can be explored anywhere with no server."</p>
    }
}

#[component]
fn Choice(preview: GrantPreview, step: RwSignal<Step>) -> impl IntoView {
    let GrantPreview { places, private_places, is_partial } = preview;
    let ticked = RwSignal::new(true);
    let boxes: Vec<_> =
        places.iter().map(|place| (place.place.to_string(), describe(place))).collect();
    let is_empty = boxes.is_empty();
    let row = move |(name, label): (String, String)| {
        view! {
            <li><label class="checkbox"><input type="checkbox" name=name prop:checked=ticked />{label}</label></li>
        }
    };
    let rows = boxes.into_iter().map(row).collect_view();
    let submit = move |fields: Fields| {
        let chosen = places.iter().filter(|place| fields.checked(&place.place.to_string()));
        let creating = create_grant(chosen.cloned().collect());
        async move { creating.await.map(|issued| _ = step.try_set(Step::Granted(issued))) }
    };
    let introduction = match (is_empty, is_partial) {
        (true, _) => {
            "You have no public places to share yet. Watch a page, or go to a site by its name."
        }
        (false, false) => {
            "The link will show the ticked places as they are now: names, addresses, hits and when they were seen. Nothing you add later is shown."
        }
        (false, true) => {
            "You have more places than one link holds, so these are the nearest. The link will show the ticked ones as they are now, and nothing you add later."
        }
    };
    view! {
        <Form submit>
            <p>{introduction}</p>
            <ul class="shared-places" hidden=is_empty>{rows}</ul>
            {(private_places > 0).then(|| view! {
                <p class="hint">{format!("Left out because private addresses are never shared: {}.", counted(private_places as u64, "place"))}</p>
            })}
            <div class="row">
                {(!is_empty).then(|| view! {
                    <Submit label="Share these places" />
                    <button type="button" on:click=move |_| ticked.update(|ticked| *ticked = !*ticked)>
                        {move || if ticked.get() { "Untick all" } else { "Tick all" }}
                    </button>
                })}
                <button type="button" class="quiet" on:click=move |_| step.set(Step::Plain)>"Back"</button>
            </div>
        </Form>
    }
}
