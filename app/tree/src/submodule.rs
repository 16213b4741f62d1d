//! The submodules that `.gitmodules` declares. libgit2's reader would follow an `include` out of the tree.

use crate::node::Node;
use crate::{Result, Tree, path};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Submodule {
    pub path: String,
    pub url: String,
    /// The commit that it is pinned at, unless it is mounted or absent.
    pub commit: Option<String>,
}

impl Tree {
    pub fn declared_submodules(&self) -> Result<Vec<Submodule>> {
        let modules = self.read(".gitmodules")?.unwrap_or_default();
        let text = String::from_utf8_lossy(&modules);
        let lines: Vec<_> = text.lines().map(str::trim).collect();
        let mut found = Vec::new();
        for section in lines.split(|line| line.starts_with('[')) {
            let value = |wanted: &str| {
                let mut pairs = section.iter().filter_map(|line| line.split_once('='));
                pairs
                    .rfind(|(key, _)| key.trim().eq_ignore_ascii_case(wanted))
                    .map(|(_, it)| it.trim().trim_matches('"'))
            };
            let Some(path) = value("path").and_then(|it| path::join("", it)) else { continue };
            let commit = match self.find(&path)? {
                Some(Node::Submodule(pinned)) => Some(pinned.to_string()),
                _ => None,
            };
            found.push(Submodule { path, url: value("url").unwrap_or_default().to_owned(), commit });
        }
        Ok(found)
    }

    /// The path and pinned commit of each submodule that is not mounted.
    pub fn submodules(&self) -> Result<Vec<(String, String)>> {
        Ok(self.declared_submodules()?.into_iter().filter_map(|it| Some((it.path, it.commit?))).collect())
    }
}
