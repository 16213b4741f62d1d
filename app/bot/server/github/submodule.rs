//! Which repository a submodule's URL names, and whether the repository that asks may have it.
//!
//! The URL is a stranger's text, so nothing is ever sent to it. It only yields a name, which is put to GitHub's API.

use url::Url;

use super::{Error, Remote, Repository, Result, segment};

impl Remote {
    /// The submodule's repository, or why it may not be fetched.
    pub async fn submodule(&self, url: &str) -> Result<std::result::Result<Self, &'static str>> {
        let Some(name) = name_on_host(url, &self.repository.html_url) else {
            return Ok(Err("its URL names no repository on this GitHub host"));
        };
        // The token reads what is public, and what is in this installation.
        let inner = match self.api.clone().open(&name).await {
            Err(Error::Refused { .. }) => None,
            result => Some(result?),
        };
        // One answer for both, so that a pull request cannot learn the names of private repositories.
        let allowed = inner.filter(|inner| audience(&inner.repository) >= audience(&self.repository));
        Ok(allowed.ok_or("it is neither public, nor in this installation and as visible as this repository"))
    }
}

fn audience(repository: &Repository) -> u8 {
    u8::from(!repository.private) * 2 + u8::from(repository.visibility.as_deref() == Some("internal"))
}

/// `OWNER/NAME`, if `url` is on the same host as the repository at `home`.
fn name_on_host(url: &str, home: &str) -> Option<String> {
    let home = Url::parse(&format!("{home}/")).ok()?;
    let url = match url.split_once(':') {
        None => home.join(url),
        Some((host, path)) if !path.starts_with("//") => Url::parse(&format!("ssh://{host}/{path}")),
        Some(_) => Url::parse(url),
    };
    let url = url.ok()?;
    let same_port = !url.scheme().starts_with("http") || url.port() == home.port();
    let path = url.path().trim_matches('/');
    let (owner, name) = path.strip_suffix(".git").unwrap_or(path).split_once('/')?;
    let is_plain = |part: &str| segment(part) == part && !part.trim_matches('.').is_empty();
    let is_here = same_port && url.host_str()?.eq_ignore_ascii_case(home.host_str()?);
    (is_here && is_plain(owner) && is_plain(name)).then(|| format!("{owner}/{name}"))
}

#[cfg(test)]
mod tests {
    fn name(url: &str) -> Option<String> {
        super::name_on_host(url, "https://git.example/acme/compiler")
    }

    #[test]
    fn every_spelling_of_a_url_on_this_host_gives_the_name() {
        for url in [
            "https://git.example/llvm/llvm-project.git",
            "http://GIT.example/llvm/llvm-project/",
            "git@git.example:llvm/llvm-project.git",
            "ssh://git@Git.example:22/llvm/llvm-project",
            "../../llvm/llvm-project.git",
        ] {
            assert_eq!(name(url).as_deref(), Some("llvm/llvm-project"), "{url}");
        }
        assert_eq!(name("../llvm").as_deref(), Some("acme/llvm"));
    }

    #[test]
    fn any_other_gives_none() {
        for url in [
            "https://other.example/llvm/llvm-project",
            "https://git.example@other.example/llvm/llvm-project",
            "https://git.example:8443/llvm/llvm-project",
            "https://git.example/llvm/llvm-project/issues",
            "https://git.example/llvm/a%2Fb",
            "https://git.example/llvm/...git",
            "//other.example/llvm/llvm-project",
            "file:///llvm/llvm-project",
            "./llvm",
        ] {
            assert_eq!(name(url), None, "{url}");
        }
    }
}
