//! One server: concurrent edits, histories, links, and who may read.

use model::{Caller, Paging, Problem};
use store::Db;

use crate::node::Node;

store::on_both_databases!(
    two_tabs_merge_or_clash,
    a_rename_keeps_history_and_a_concurrent_edit,
    guests_never_see_private_notes
);

async fn two_tabs_merge_or_clash(db: Db) {
    let node = Node::on(db, "a").await;
    let base = node.save("T", "one\ntwo\n").await.version;
    node.save_from("T", Some(&base), "ONE\ntwo\n").await;
    let merged = node.save_from("T", Some(&base), "one\nTWO\n").await;
    assert_eq!((&*merged.text, merged.clash), ("ONE\nTWO\n", false));

    node.save_from("T", Some(&merged.version), "left\nTWO\n").await;
    let clashed = node.save_from("T", Some(&merged.version), "right\nTWO\n").await;
    assert!(clashed.clash && clashed.text.contains("left\n") && clashed.text.contains("right\n"));
    let resolved = node.save_from("T", Some(&clashed.version), "middle\n").await;
    assert_eq!((&*resolved.text, resolved.clash), ("middle\n", false));

    node.notes.delete(&node.owner, "T", None).await.unwrap();
    let revived = node.save_from("T", Some(&resolved.version), "late\n").await;
    assert!(revived.clash && revived.text.contains("late") && revived.text.contains("deleted"));
    let reverted = node.notes.revert(&node.owner, "T", &base).await.unwrap();
    assert_eq!(reverted.text, "one\ntwo\n");
    let foreign = node.notes.delete(&node.owner, "Other", Some(&base)).await;
    assert_eq!(foreign.unwrap_err().field(), Some("base"));
}

async fn a_rename_keeps_history_and_a_concurrent_edit(db: Db) {
    let node = Node::on(db, "a").await;
    let (notes, owner) = (&node.notes, &node.owner);
    let base = node.save("Old", "Ripe fruit. See [[Other]].").await.version;
    notes.rename(owner, "Old", "New", None).await.unwrap();
    assert_eq!(notes.changes(owner, Some("New"), Paging::default()).await.unwrap().items.len(), 3);
    assert_eq!(notes.view(owner, "Other").await.unwrap().backlinks, ["New"]);
    for words in ["ripe", "ew"] {
        let found = notes.list(owner, words, false, Paging::default()).await.unwrap().items;
        assert_eq!(Vec::from_iter(found.iter().map(|note| &*note.title)), ["New"]);
    }
    let late = node.save_from("Old", Some(&base), "Unripe.").await;
    assert!(late.clash && late.text.contains("Unripe.") && late.text.contains("[[New]]"));

    let folder = tempfile::tempdir().unwrap();
    assert_eq!(notes.export(owner, folder.path()).await.unwrap(), 2);
    assert!(std::fs::read_to_string(folder.path().join("New.md")).unwrap().contains("Ripe fruit."));
}

async fn guests_never_see_private_notes(db: Db) {
    let node = Node::on(db, "a").await;
    let (notes, guest) = (&node.notes, &Caller::Guest);
    for title in
        ["10.1.2.3", "192.168.0.0/24", "printer.local", "Talk:10.1.2.3", "fd00::1", "NAS_10.0.0.5"]
    {
        assert!(node.save(title, "secret").await.private, "{title}");
    }
    for table in ["note_pages", "note_revisions"] {
        let as_once_stored =
            format!("UPDATE {table} SET private = FALSE WHERE title = 'NAS_10.0.0.5'");
        store::sql_built(as_once_stored).commit(&node.db).await.unwrap();
    }
    notes.hide_private().await.unwrap();
    let secret = node.read("10.1.2.3").await.version;
    node.save("8.8.8.8", "open").await;
    assert!(matches!(notes.get(guest, "8.8.8.8").await, Err(Problem::Unauthenticated(_))));
    notes.set_guests_read(&node.owner, true).await.unwrap();
    assert_eq!(notes.get(guest, "8.8.8.8").await.unwrap().text, "open");
    assert!(notes.save(guest, "8.8.8.8", Default::default()).await.is_err());
    assert!(
        notes.get(guest, "10.1.2.3").await.is_err() && notes.change(guest, &secret).await.is_err()
    );
    assert_eq!(notes.list(guest, "", false, Paging::default()).await.unwrap().items.len(), 1);
    assert_eq!(notes.changes(guest, None, Paging::default()).await.unwrap().items.len(), 1);
    assert_eq!(notes.places(guest).await.unwrap().len(), 1);
    assert!(notes.view(&node.owner, "8.8.8.8").await.unwrap().readers.starts_with("Anyone"));
    assert_eq!(node.sync(tempfile::tempdir().unwrap().path()).await.exported, 1);
}

#[test]
fn a_note_nested_too_deep_is_shown_as_its_text() {
    let html = |depth| notes::to_html(model::note::NoteFormat::Markdown, &">".repeat(depth));
    assert!(html(100).starts_with("<blockquote>") && html(100_000).starts_with("<pre>"));
}
