//! The cache gives back what was put in, or nothing.

use std::fs;
use std::path::{Path, PathBuf};

use cmedic_tree::Cache;

fn files(directory: &Path) -> Vec<PathBuf> {
    fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn an_entry_belongs_to_its_key_and_version() {
    let directory = tempfile::tempdir().unwrap();
    let open = |version| Cache::new(directory.path(), 1 << 20, version);
    open(b"1").put(b"key", b"value");
    assert_eq!(open(b"1").get(b"key").unwrap(), b"value");
    assert_eq!([open(b"1").get(b"other"), open(b"2").get(b"key"), Cache::disabled().get(b"key")], [None, None, None]);
}

#[test]
fn a_damaged_entry_is_absent() {
    let directory = tempfile::tempdir().unwrap();
    let cache = Cache::new(directory.path(), 1 << 20, b"");
    cache.put(b"key", b"value");
    let file = files(directory.path()).remove(0);
    let whole = fs::read(&file).unwrap();
    for at in 0..whole.len() {
        let mut flipped = whole.clone();
        flipped[at] ^= 1;
        for damaged in [&flipped, &whole[..at]] {
            fs::write(&file, damaged).unwrap();
            assert_eq!(cache.get(b"key"), None);
        }
    }
}

#[test]
fn its_size_is_bounded_and_other_files_are_left_alone() {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("notes"), "").unwrap();
    let cache = Cache::new(directory.path(), 10_000, b"");
    for key in 0..50 {
        cache.put(&[key], &[key; 1000]);
        let size: u64 = files(directory.path()).iter().map(|file| file.metadata().unwrap().len()).sum();
        assert!((1000..=10_000).contains(&size), "{size}");
    }
    assert!(directory.path().join("notes").exists());
}

#[test]
fn writers_that_share_it_never_mix_their_values() {
    let directory = tempfile::tempdir().unwrap();
    let open = || Cache::new(directory.path(), 1 << 30, b"");
    std::thread::scope(|scope| {
        for writer in 0..4 {
            scope.spawn(move || {
                for _ in 0..50 {
                    open().put(b"key", &[writer; 50_000]);
                    let value = open().get(b"key").unwrap();
                    assert_eq!(value, vec![value[0]; 50_000]);
                }
            });
        }
    });
}

#[test]
fn a_directory_that_cannot_be_made_is_only_a_miss() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let cache = Cache::new(&file.path().join("cache"), 1 << 20, b"");
    cache.put(b"key", b"value");
    assert_eq!(cache.get(b"key"), None);
}
