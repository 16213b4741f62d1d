//! What surrounds every page, and every page of a repository.

use axum::response::Html;
use maud::{DOCTYPE, Markup, html};

use super::parts;
use super::request::Place;
use crate::server::store::TrackKind;

const TABS: [(&str, &str); 6] = [
    ("", "Overview"),
    ("/findings", "Findings"),
    ("/pulls", "Pull requests"),
    ("/runs", "Runs"),
    ("/targets", "Targets"),
    ("/backends", "Backends"),
];

pub fn frame(title: &str, account: &Markup, body: Markup) -> Html<String> {
    document(title, html! { (account) }, html! {}, body)
}

fn document(title: &str, bar: Markup, tabs: Markup, body: Markup) -> Html<String> {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · cmedic" }
                link rel="stylesheet" href="/assets/style.css";
                link rel="icon" href="/assets/logo.svg";
            }
            body {
                header.top {
                    a.skip href="#content" { "Skip to the content" }
                    div.bar { a.brand href="/" { img src="/assets/logo.svg" alt="" width="26" height="26"; "cmedic" } (bar) }
                    (tabs)
                }
                main #content tabindex="-1" { (body) }
                footer { "cmedic " (env!("CARGO_PKG_VERSION")) " · Times are in UTC · " a href="/api/openapi.json" { "API" } }
            }
        }
    };
    Html(page.into_string())
}

impl Place {
    /// `tab` is the path, within the repository, of the tab that the page belongs to.
    pub fn frame(&self, tab: &str, title: &str, body: Markup) -> Html<String> {
        let (repository, is_branch) = (&self.repository, self.track.kind == TrackKind::Branch);
        let tab = if is_branch { tab } else { "/pulls" };
        let bar = html! {
            span.where { a href=(self.page("")) { (repository.name) } (parts::visibility(repository)) }
            (self.viewer.account())
        };
        let tabs = html! {
            nav.tabs aria-label="Repository" {
                @for (path, name) in TABS.into_iter().filter(|(path, _)| *path != "/pulls" || repository.id > 0) {
                    a href=(self.page(path).with("track", "")) aria-current=[(path == tab).then_some("page")] { (name) }
                }
            }
        };
        document(&format!("{title} · {}", repository.name), bar, tabs, body)
    }

    /// A page's heading, with the track in view and the page's own controls.
    pub fn heading(&self, title: &str, branches: &[String], controls: Markup) -> Markup {
        let branch = html! { (parts::icon("branch")) span { (self.track.name) } };
        html! {
            div.heading {
                h1 { (title) }
                @if self.track.kind != TrackKind::Branch {
                    (parts::track(&self.track))
                } @else if branches.iter().all(|name| *name == self.track.name) {
                    span.branch { (branch) }
                } @else {
                    details.menu {
                        summary.branch { span.hidden { "Branch: " } (branch) }
                        ul {
                            @for name in branches {
                                li { a href=(self.here().with("track", "").with("branch", name)) aria-current=[(*name == self.track.name).then_some("true")] { (name) } }
                            }
                        }
                    }
                }
                div.controls { (controls) }
            }
        }
    }
}
