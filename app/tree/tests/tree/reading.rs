//! Looking files up in a commit, a folder, and a tree with edits.

use std::os::unix::fs::symlink;

use cmedic_tree::{Error, Kind, MAX_DEPTH, MAX_FILE_BYTES, Repository, Tree, path};

use crate::git::{Checkout, text};

#[test]
fn a_commit_a_folder_and_memory_agree_with_git() {
    let files = [("a", "1"), ("a.b/c", ""), ("a0/é ü", "2\r\n"), ("d/e/f", "3"), ("Z", "4")];
    let checkout = Checkout::new();
    checkout.commit(&files);
    let listed = checkout.git("ls-files -z");
    for tree in [checkout.tree("HEAD"), checkout.folder(), Tree::from_files(files).unwrap()] {
        assert_eq!(tree.files_under("").unwrap(), listed.split_terminator('\0').collect::<Vec<_>>());
        for (path, contents) in files {
            assert_eq!(text(&tree, path).as_deref(), Some(contents));
            assert_eq!(
                tree.blob_id(path).unwrap().map(|id| id.to_string()),
                checkout.attempt("hash-object --stdin", contents)
            );
        }
        assert_eq!(tree.list("d").unwrap(), [("e", Kind::Directory)]);
        for absent in ["z", "a/b", "d/../a", "../a", "/a", ".git"] {
            assert_eq!(tree.entry(absent).unwrap(), None, "{absent}");
        }
        assert_eq!(text(&tree, "d"), None);
    }
}

#[test]
fn a_link_is_followed_only_inside_the_tree() {
    let (checkout, outside) = (Checkout::new(), Checkout::new());
    outside.write("secret", "no");
    checkout.write("d/e/f", "yes");
    let secret = outside.path().join("secret");
    let above = format!("../{}", outside.path().file_name().unwrap().to_str().unwrap());
    for (link, destination) in [
        ("file", "d/e/f"),
        ("d/up", ".."),
        ("chain", "d/up/file"),
        ("loop", "loop"),
        ("absolute", secret.to_str().unwrap()),
        ("out", &above),
    ] {
        symlink(destination, checkout.path().join(link)).unwrap();
    }
    checkout.commit(&[]);
    for tree in [checkout.tree("HEAD"), checkout.folder()] {
        for inside in ["file", "chain", "d/up/d/e/f"] {
            assert_eq!(text(&tree, inside).as_deref(), Some("yes"), "{inside}");
        }
        for nowhere in ["loop", "absolute", "out/secret", "d/up/out/secret"] {
            assert_eq!(tree.entry(nowhere).unwrap(), None, "{nowhere}");
        }
        assert!(tree.is_symlink("loop").unwrap() && !tree.is_symlink("d/e/f").unwrap());
        assert_eq!(tree.files_under("d").unwrap(), ["d/e/f", "d/up"]);
    }
}

#[test]
fn edits_make_a_new_tree_and_leave_the_old() {
    let before = Tree::from_files([("a", "1"), ("d/b", "2"), ("e/c", "3")]).unwrap();
    let after = before
        .with_edits([("a", None), ("a/new", Some("4")), ("d/b", None), ("e/c", Some("5")), ("z/z", None)])
        .unwrap();
    assert_eq!(after.files_under("").unwrap(), ["a/new", "e/c"]);
    assert_eq!(after.entry("d").unwrap(), None);
    assert_eq!([text(&before, "e/c").unwrap(), text(&after, "e/c").unwrap()], ["3", "5"]);
    assert_ne!(before.id(), after.id());
    assert_eq!(after.id(), Tree::from_files([("e/c", "5"), ("a/new", "4")]).unwrap().id());
}

#[test]
fn a_submodule_is_mounted_at_its_pinned_commit() {
    let (outer, inner) = (Checkout::new(), Checkout::new());
    let pinned = inner.commit(&[("f", "pinned")]);
    inner.commit(&[("f", "later")]);
    outer.commit(&[(".gitmodules", "[submodule \"m\"]\n\tpath = ext/m\n\turl = ../m\n")]);
    outer.git(&format!("update-index --add --cacheinfo 160000,{pinned},ext/m"));
    outer.git("commit -q -m pin");
    let bare = outer.tree("HEAD");
    assert_eq!(bare.entry("ext/m").unwrap(), Some(Kind::Submodule));
    assert_eq!(bare.submodules().unwrap(), [("ext/m".to_owned(), pinned)]);

    outer.git(&format!("clone -q {} ext/m", inner.path().display()));
    assert_eq!(text(&outer.tree("HEAD"), "ext/m/f").as_deref(), Some("pinned"));
    assert_eq!(text(&outer.folder(), "ext/m/f").as_deref(), Some("later"));
}

#[test]
fn what_cannot_be_read_says_why() {
    let checkout = Checkout::new();
    checkout.commit(&[("a", "")]);
    assert!(matches!(Repository::open(checkout.path()).unwrap().tree("absent"), Err(Error::UnknownRevision { .. })));
    assert!(matches!(Repository::open(&checkout.path().join("absent")), Err(Error::NotARepository { .. })));
    assert!(matches!(Tree::folder(&checkout.path().join("absent")), Err(Error::Io { .. })));

    std::fs::File::create(checkout.path().join("huge")).unwrap().set_len(MAX_FILE_BYTES + 1).unwrap();
    for tree in [checkout.folder(), checkout.tree(&checkout.commit(&[]))] {
        let error = tree.read("huge").unwrap_err().to_string();
        assert_eq!(error, "huge has 67108865 bytes, over the limit of 64 MiB for one file");
    }
    let tree = checkout.attempt("hash-object -w -t tree --literally --stdin", &format!("100644 \0{}", "a".repeat(20)));
    let nameless = checkout.git(&format!("commit-tree -m nameless {}", tree.unwrap()));
    assert!(matches!(Repository::open(checkout.path()).unwrap().tree(&nameless), Err(Error::Git(_))));
    checkout.git("config core.sparseCheckout true");
    assert!(matches!(Tree::folder(checkout.path()), Err(Error::SparseCheckout { .. })));
}

#[test]
fn a_few_objects_that_describe_an_endless_tree_are_refused() {
    let checkout = Checkout::new();
    let empty = checkout.commit(&[]);
    let blob = checkout.attempt("hash-object -w --stdin", "").unwrap();
    for (width, depth) in [(1, MAX_DEPTH + 2), (300, 4)] {
        let mut entry = format!("100644 blob {blob}");
        for _ in 0..depth {
            let entries: String = (0..width).map(|name| format!("{entry}\t{name}\n")).collect();
            entry = format!("040000 tree {}", checkout.attempt("mktree", &entries).unwrap());
        }
        let tree =
            checkout.tree(&checkout.git(&format!("commit-tree -m endless {}", entry.rsplit(' ').next().unwrap())));
        assert_eq!(tree.files_under("").err(), Some(Error::TreeTooLarge));
        assert_eq!(checkout.tree(&empty).changes(&tree).err(), Some(Error::TreeTooLarge));
    }
}

#[test]
fn the_empty_tree_need_not_be_stored() {
    let checkout = Checkout::new();
    let empty = checkout.attempt("hash-object -t tree --stdin", "").unwrap();
    assert!(checkout.tree(&checkout.git(&format!("commit-tree -m empty {empty}"))).list("").unwrap().is_empty());
}

#[test]
fn paths_never_leave_the_tree() {
    for (relative, joined) in
        [("c", Some("a/b/c")), ("./..//c/", Some("a/c")), ("../..", Some("")), ("../../..", None), ("/c", None)]
    {
        assert_eq!(path::join("a/b", relative).as_deref(), joined, "{relative}");
    }
    assert!(
        path::is_within("a/b", "a")
            && path::is_within("a", "a")
            && path::is_within("a", "")
            && !path::is_within("ab", "a")
    );
}

#[test]
fn a_repository_that_is_kept_reads_each_pack_that_is_added() {
    let checkout = Checkout::new();
    checkout.commit(&[("kept/a", "1")]);
    let repository = Repository::open(checkout.path()).unwrap();
    let first = repository.tree("HEAD").unwrap();
    assert!(first.is_file("kept/a").unwrap());
    // More packs than a store that was opened on none has room for.
    for round in (0..40).map(|round| round.to_string()) {
        let commit = checkout.commit(&[("new", &round)]);
        checkout.git("repack -dq");
        repository.close_files();
        let tree = repository.tree(&commit).unwrap();
        assert!(tree.listing("kept").unwrap().unwrap().is_loaded());
        assert_eq!(tree.read_often("new").unwrap().as_deref(), Some(round.as_bytes()));
    }
    assert_eq!(text(&first, "kept/a").as_deref(), Some("1"));
}

#[test]
fn names_that_start_alike_are_told_apart() {
    let names = ["CMakeLis", "CMakeList", "CMakeLists.txt", "CMakeLists.txt.in", "CMakeLit", "C", "é"];
    let tree = Tree::from_files(names.map(|name| (name, name))).unwrap();
    for name in names {
        assert_eq!(text(&tree, name).as_deref(), Some(name));
    }
    for absent in ["CMakeLi", "CMakeLists", "CMakeLists.txt.i", "C\0", "A", "ü"] {
        assert_eq!(tree.entry(absent).unwrap(), None, "{absent}");
    }
}
