//! Which static archives need which, by their symbol tables.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::error::Error;
use std::path::Path;
use std::process::Command;

/// For each library, the libraries that it needs.
pub type Truth = BTreeMap<String, BTreeSet<String>>;

/// A symbol counts where just one archive defines it, and not weakly, so that each need is beyond doubt.
pub fn read(directory: &Path) -> Result<Truth, Box<dyn Error>> {
    let mut definers: HashMap<String, Option<String>> = HashMap::new();
    let mut wanted: BTreeMap<String, HashSet<String>> = BTreeMap::new();
    for entry in directory.read_dir().map_err(|error| format!("{}: {error}", directory.display()))? {
        let (file, path) = entry.map(|entry| (entry.file_name(), entry.path()))?;
        let Some(library) = file.to_str().and_then(|name| name.strip_prefix("lib")?.strip_suffix(".a")) else {
            continue;
        };
        let output = Command::new("nm").args(["--extern-only", "--portability"]).arg(&path).output()?;
        if !output.status.success() {
            return Err(format!("nm cannot read {}", path.display()).into());
        }
        let undefined = wanted.entry(library.to_owned()).or_default();
        for (symbol, rest) in String::from_utf8_lossy(&output.stdout).lines().filter_map(|line| line.split_once(' ')) {
            match rest.chars().next() {
                Some('U') => drop(undefined.insert(symbol.to_owned())),
                Some(kind @ ('T' | 'D' | 'B' | 'R' | 'W' | 'V' | 'u')) => {
                    let definer = definers.entry(symbol.to_owned()).or_insert_with(|| Some(library.to_owned()));
                    definer.take_if(|other| other != library || matches!(kind, 'W' | 'V' | 'u'));
                }
                _ => {}
            }
        }
    }
    let needs = |(library, symbols): (String, HashSet<String>)| {
        let others = symbols.iter().filter_map(|symbol| definers.get(symbol)?.clone());
        let others = others.filter(|other| *other != library).collect();
        (library, others)
    };
    Ok(wanted.into_iter().map(needs).collect())
}
