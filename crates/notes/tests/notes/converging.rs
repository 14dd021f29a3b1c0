//! Any edits, partitions and order of delivery end in the same wiki everywhere.

use proptest::collection::vec;
use proptest::prelude::*;

use crate::node::{Node, files};

const TITLES: [&str; 2] = ["Pear", "Quince"];

/// Each node has its own folder, and a file reaches another only when a step carries it there.
async fn run(count: usize, steps: Vec<(usize, u8, usize)>) {
    let root = tempfile::tempdir().unwrap();
    let folder = |node: usize| root.path().join(node.to_string());
    let mut nodes = Vec::new();
    for number in 0..count {
        nodes.push(Node::new(&format!("n{number}")).await);
    }
    let carry = |from: usize, to: usize, wanted: &dyn Fn(usize) -> bool| {
        std::fs::create_dir_all(folder(to)).unwrap();
        for (_, file) in
            files(&folder(from)).iter().enumerate().filter(|it| from != to && wanted(it.0))
        {
            std::fs::copy(file, folder(to).join(file.file_name().unwrap())).unwrap();
        }
    };
    let mut written = Vec::new();
    for (step, (at, action, choice)) in steps.into_iter().enumerate() {
        let (at, title) = (at % count, TITLES[usize::from(choice % 5 == 0)]);
        let node = &nodes[at];
        match action {
            0..6 => {
                let note = node.read(title).await;
                let mut lines: Vec<_> = note.text.lines().map(String::from).collect();
                let line = choice % (lines.len() + 1);
                lines.splice(
                    line..lines.len().min(line + usize::from(action % 2)),
                    [format!("Edit {step}.")],
                );
                written.push(node.save(title, &lines.join("\n")).await.version);
            }
            6 => written
                .extend(node.notes.delete(&node.owner, title, None).await.map(|it| it.version)),
            7 => written.extend(
                node.notes
                    .rename(&node.owner, TITLES[0], TITLES[1], None)
                    .await
                    .map(|it| it.version),
            ),
            _ => {
                let to = choice % count;
                node.sync(&folder(at)).await;
                carry(at, to, &|index| action > 9 || (index + choice) % 2 == 0);
                nodes[to].sync(&folder(to)).await;
            }
        }
    }
    for (from, node) in nodes.iter().enumerate() {
        node.sync(&folder(from)).await;
        (0..count).for_each(|to| carry(from, to, &|_| true));
    }
    for (at, node) in nodes.iter().enumerate() {
        let round = node.sync(&folder(at)).await;
        assert_eq!(
            (round.waiting, round.set_aside, round.unreadable, round.exported),
            (0, 0, 0, 0)
        );
    }
    let history = nodes[0].revisions().await;
    for hash in &written {
        assert!(history.iter().any(|revision| revision.0 == *hash));
    }
    for node in &nodes[1..] {
        assert_eq!(node.revisions().await, history);
        for title in TITLES {
            assert_eq!(node.read(title).await, nodes[0].read(title).await);
        }
    }
    for (hash, _) in &history {
        nodes[count - 1].notes.change(&nodes[count - 1].owner, hash).await.unwrap();
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 10, max_shrink_iters: 20, ..ProptestConfig::default() })]

    #[test]
    fn nodes_end_with_the_same_texts_and_history(count in 2..=6_usize, steps in vec((0..60_usize, 0..14_u8, 0..600_usize), 10..36)) {
        tokio::runtime::Runtime::new().unwrap().block_on(run(count, steps));
    }
}
