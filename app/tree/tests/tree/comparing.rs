//! Changes and merges, against git's own.

use std::fs;

use cmedic_tree::{Merge, Tree};
use fastrand::Rng;

use crate::git::Checkout;

/// `d` is a file on some sides and a directory on others.
const PATHS: [&str; 7] = ["a", "b", "c/a", "c/b", "c/e/a", "d", "d/a"];

fn change_randomly(checkout: &Checkout, random: &mut Rng, count: usize) -> String {
    for _ in 0..count {
        let path = PATHS[random.usize(..PATHS.len())];
        let file = checkout.path().join(path);
        let old =
            fs::read_to_string(&file).unwrap_or_else(|_| (0..12).map(|line| format!("{path} {line}\n")).collect());
        if path.starts_with('d') {
            let _ =
                fs::remove_file(checkout.path().join("d")).or_else(|_| fs::remove_dir_all(checkout.path().join("d")));
        }
        let (mut lines, line) = (old.lines().collect::<Vec<_>>(), format!("new {}", random.u8(..2)));
        lines[random.usize(..3) * 5] = &line;
        match random.u8(..6) {
            0 => drop(fs::remove_file(file)),
            _ => checkout.write(path, &(lines.join("\n") + "\n")),
        }
    }
    checkout.commit(&[])
}

#[test]
fn changes_and_merges_are_those_of_git() {
    let (checkout, mut outcomes) = (Checkout::new(), [0, 0]);
    for seed in 0..60 {
        let mut random = Rng::with_seed(seed);
        let ancestor = change_randomly(&checkout, &mut random, 6);
        let head = change_randomly(&checkout, &mut random, 3);
        checkout.git(&format!("checkout -q {ancestor}"));
        let base = change_randomly(&checkout, &mut random, 3);

        let changed = checkout.git(&format!("diff --name-only --no-renames {head} {base}"));
        for after in [checkout.tree(&base), checkout.folder()] {
            assert_eq!(
                checkout.tree(&head).changes(&after).unwrap(),
                changed.lines().collect::<Vec<_>>(),
                "seed {seed}"
            );
        }
        let ours = Tree::merge(&checkout.tree(&ancestor), &checkout.tree(&base), &checkout.tree(&head)).unwrap();
        let is_clean = checkout.attempt(&format!("merge -q -X no-renames -m merge {head}"), "").is_some();
        outcomes[usize::from(is_clean)] += 1;
        match ours {
            Merge::Clean(tree) if is_clean => {
                assert_eq!(tree.changes(&checkout.tree("HEAD")).unwrap(), [""; 0], "seed {seed}")
            }
            Merge::Conflict(paths) if !is_clean => {
                assert!(paths.iter().all(|path| changed.lines().any(|it| it == path)))
            }
            _ => panic!("seed {seed}: git's merge is clean: {is_clean}, and ours is the opposite"),
        }
        checkout.git("reset -q --hard");
    }
    assert!(outcomes.iter().all(|&count| count >= 10), "{outcomes:?}");
}

#[test]
fn a_folder_differs_from_its_commit_as_git_status_says() {
    let checkout = Checkout::new();
    checkout.commit(&[(".gitignore", "build/\n*.o\n"), ("same", "1"), ("edited", "1"), ("gone", "1")]);
    for (path, contents) in [("edited", "2"), ("same", "1"), ("new/file", ""), ("build/file", ""), ("new/file.o", "")] {
        checkout.write(path, contents);
    }
    fs::remove_file(checkout.path().join("gone")).unwrap();
    assert_eq!(checkout.tree("HEAD").changes(&checkout.folder()).unwrap(), ["edited", "gone", "new/file"]);
}
