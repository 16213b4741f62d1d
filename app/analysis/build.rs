//! Digests the code whose results are cached, so that no other build of the program is served them.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{fs, io};

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    env!("CARGO_PKG_VERSION").hash(&mut hasher);
    // In a published package the other crates are elsewhere, and the version stands for them.
    for path in ["src", "../tree/src", "../cmake/src", "../cxx/src"].map(Path::new) {
        if path.exists() {
            println!("cargo::rerun-if-changed={}", path.display());
            digest(path, &mut hasher)?;
        }
    }
    println!("cargo::rustc-env=CMEDIC_CODE_DIGEST={:016x}", hasher.finish());
    Ok(())
}

fn digest(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if path.is_file() {
        (path, fs::read(path)?).hash(hasher);
        return Ok(());
    }
    let mut children = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    children.sort();
    children.iter().try_for_each(|child| digest(child, hasher))
}
