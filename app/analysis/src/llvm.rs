//! Finding llvm-project in a tree, and going through parts of it without paying for the rest.

use cmedic_tree::{Kind, MAX_DEPTH, MAX_WALKED_ENTRIES, Tree, path};

use crate::error::Error;

/// How far down a vendored copy or a submodule is looked for, as in `third_party/llvm-project`.
const MAX_NESTING: usize = 2;

/// The directory that holds `llvm/`: the top, or one near it that has LLVM in its name.
pub(crate) fn root(tree: &Tree) -> Result<Option<String>, Error> {
    let inner = |directory: &String| -> Vec<String> {
        // A directory that cannot be listed, as another user's on disk, must not fail a project that has no LLVM.
        let entries = tree.list(directory).unwrap_or_default().into_iter().filter(|entry| entry.1 == Kind::Directory);
        entries.map(|(name, _)| path::child(directory, name)).collect()
    };
    let mut level = vec![String::new()];
    for depth in 0..=MAX_NESTING {
        if depth > 0 {
            level = level.iter().flat_map(inner).take(MAX_WALKED_ENTRIES).collect();
        }
        for directory in level.iter().filter(|directory| depth == 0 || directory.to_lowercase().contains("llvm")) {
            if tree.entry(&path::child(directory, "llvm/include/llvm"))? == Some(Kind::Directory)
                && tree.is_file(&path::child(directory, "llvm/CMakeLists.txt"))?
            {
                return Ok(Some(directory.clone()));
            }
        }
    }
    Ok(None)
}

/// A path as seen from each directory above it, since any of them could be the [`root`].
pub(crate) fn tails(path: &str) -> impl Iterator<Item = &str> {
    [path].into_iter().chain(path.match_indices('/').take(MAX_NESTING).map(|(slash, _)| &path[slash + 1..]))
}

/// The sorted paths of the files that `keeps` accepts, in the directories under `root` that `enters` accepts. Both are
/// given paths from `root`. A build directory is never entered.
pub(crate) fn walk(
    tree: &Tree,
    root: &str,
    enters: impl Fn(&str) -> bool,
    keeps: impl Fn(&str) -> bool,
) -> Result<Vec<String>, Error> {
    let (mut files, mut pending, mut visited) = (Vec::new(), vec![(String::new(), 0)], 0);
    while let Some((directory, depth)) = pending.pop() {
        let entries = tree.list(&path::child(root, &directory))?;
        visited += entries.len();
        if visited > MAX_WALKED_ENTRIES || depth > MAX_DEPTH {
            return Err(cmedic_tree::Error::TreeTooLarge.into());
        } else if depth > 0 && entries.contains(&("CMakeCache.txt", Kind::File)) {
            continue;
        }
        for (name, kind) in entries {
            let entry = path::child(&directory, name);
            match kind {
                Kind::File if keeps(&entry) => files.push(path::child(root, &entry)),
                Kind::Directory if enters(&entry) => pending.push((entry, depth + 1)),
                _ => {}
            }
        }
    }
    files.sort_unstable();
    Ok(files)
}

pub(crate) fn is_cxx(path: &str) -> bool {
    matches!(path::extension(path), Some("cpp" | "cc" | "cxx" | "h" | "hpp"))
}

pub(crate) fn is_test(path: &str) -> bool {
    path.split('/').any(|part| matches!(part, "test" | "tests" | "unittests"))
}

/// An integer as C++ and LLVM's `getAsInteger` read it, with the radix in its prefix.
pub(crate) fn integer(text: &str) -> Option<u64> {
    let (digits, radix) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&text[2..], 16),
        [b'0', b'b' | b'B', ..] => (&text[2..], 2),
        [b'0', b'o', ..] => (&text[2..], 8),
        [b'0', _, ..] => (text, 8),
        _ => (text, 10),
    };
    u64::from_str_radix(digits, radix).ok()
}
