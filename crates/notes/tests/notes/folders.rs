//! Sync through a folder that is not to be relied on.

use std::fs;
use std::path::Path;

use store::{Db, Location};

use crate::node::{Node, files};

store::on_both_databases!(files_may_be_late_twice_half_copied_or_gone, forgeries_are_set_aside);

async fn files_may_be_late_twice_half_copied_or_gone(db: Db) {
    let (a, b) = (Node::new("a").await, Node::on(db, "b").await);
    let (here, there) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let (here, there) = (here.path(), there.path());
    let text = " <&> ]]> \"é\"\r\n\0\u{7}\t\u{85}end ";
    a.save("A & \"B\"", "first").await;
    a.sync(here).await;
    let first = files(here).remove(0);
    a.save("A & \"B\"", text).await;
    assert_eq!((a.sync(here).await.exported, a.sync(here).await.exported), (1, 0));
    let second = files(here).into_iter().find(|file| *file != first).unwrap();

    let (whole, arriving) = (fs::read(&first).unwrap(), there.join(first.file_name().unwrap()));
    fs::copy(&second, there.join("copy.xml")).unwrap();
    fs::write(&arriving, &whole[..whole.len() / 2]).unwrap();
    let round = b.sync(there).await;
    assert_eq!((round.imported, round.waiting, round.unreadable), (0, 1, 1));
    fs::write(&arriving, &whole).unwrap();
    fs::write(there.join("again.xml"), &whole).unwrap();
    let round = b.sync(there).await;
    assert_eq!((round.imported, round.exported), (2, 0));
    assert_eq!(b.read("A & \"B\"").await.text, text);

    files(there).iter().for_each(|file| fs::remove_file(file).unwrap());
    assert_eq!(b.sync(there).await.exported, 2);
    assert_eq!(Node::new("c").await.sync(there).await.imported, 2);
}

async fn forgeries_are_set_aside(db: Db) {
    let (a, b, folder) =
        (Node::new("a").await, Node::on(db, "b").await, tempfile::tempdir().unwrap());
    let folder = folder.path();
    a.save("T", "honest").await;
    a.sync(folder).await;
    let file = files(folder).remove(0);
    let document = fs::read_to_string(&file).unwrap();
    for forged in
        [document.replace("honest", "forged"), document.replace("domain=\"a\"", "domain=\"z\"")]
    {
        fs::write(&file, forged).unwrap();
        let round = b.sync(folder).await;
        assert_eq!((round.imported, round.set_aside), (0, 1));
    }
    assert_eq!(a.sync(folder).await.exported, 1);
    assert_eq!(b.sync(folder).await.imported, 1);

    let reinstalled = Node::new("a").await;
    reinstalled.save("U", "new key").await;
    reinstalled.sync(folder).await;
    assert_eq!(b.sync(folder).await.set_aside, 1);
    let newest = b.notes.sharing(&b.owner).await.unwrap().set_aside.remove(0);
    assert!(newest.new_key && newest.title == "U");
    b.notes.trust_key(&b.owner, newest.id).await.unwrap();
    assert_eq!(b.sync(folder).await.imported, 1);
}

#[tokio::test]
async fn the_newest_1000_forgeries_are_kept() {
    let (author, folder) = (Node::new("a").await, tempfile::tempdir().unwrap());
    author.save("T", "honest").await;
    author.sync(folder.path()).await;
    let file = files(folder.path()).remove(0);
    let document = fs::read_to_string(&file).unwrap();
    let (start, rest) = document.split_at(document.find("<revision").unwrap());
    let (revision, end) = rest.split_at(rest.find("</note-updates").unwrap());
    let hash = &revision.split_once("hash=\"").unwrap().1[..8];

    let reader = Node::new("b").await;
    for numbers in [0..1000, 1000..1001] {
        let forged: String =
            numbers.clone().map(|n| revision.replace(hash, &format!("{n:08}"))).collect();
        fs::write(&file, [start, &forged, end].concat()).unwrap();
        assert_eq!(reader.sync(folder.path()).await.set_aside, numbers.len());
        let kept = store::sql("SELECT COUNT(*) FROM note_set_aside").one::<i64>(&reader.db);
        assert_eq!(kept.await.unwrap(), 1000);
    }
}

#[tokio::test]
async fn a_restored_server_gets_its_own_later_edits_back() {
    let folder = tempfile::tempdir().unwrap();
    let (live, backup) = (folder.path().join("live.db"), folder.path().join("backup.db"));
    let open = async |file: &Path| {
        Node::on(Db::open(&Location::Sqlite(file.into())).await.unwrap(), "a").await
    };
    let a = open(&live).await;
    a.save("T", "one\ntwo").await;
    a.sync(folder.path()).await;
    a.db.close().await;
    fs::copy(&live, &backup).unwrap();
    let a = open(&live).await;
    a.save("T", "ONE\ntwo").await;
    a.sync(folder.path()).await;

    let restored = open(&backup).await;
    restored.save("T", "one\nTWO").await;
    let round = restored.sync(folder.path()).await;
    assert_eq!((round.imported, round.exported), (1, 1));
    assert_eq!(restored.read("T").await.text, "ONE\nTWO");
}
