//! Puts untrusted text into GitHub's Markdown so that it stays text: no markup, link, mention or reference.

/// The most bytes that we put in one comment or check summary. GitHub takes 65,535.
pub const BUDGET: usize = 60_000;
const LONGEST_TEXT: usize = 1_000;
/// Invisible. GitHub finds mentions and references after it has parsed the Markdown, so no escape stops them.
const WORD_JOINER: char = '\u{2060}';

/// The hidden first line by which we know one of our comments again.
pub struct Marker(String);

impl Marker {
    pub fn summary() -> Self {
        Self("<!-- cmedic summary -->".to_owned())
    }

    pub fn finding(fingerprint: &str) -> Self {
        Self(format!("<!-- cmedic finding {fingerprint} -->"))
    }

    pub fn reply(request: &str) -> Self {
        Self(format!("<!-- cmedic reply {} -->", request.replace('>', "")))
    }

    pub fn starts(&self, body: &str) -> bool {
        body.starts_with(&self.0)
    }

    pub fn above(&self, body: &str) -> String {
        format!("{}\n{body}", self.0)
    }
}

/// On one line, and no longer than `limit` bytes.
pub fn clip(text: &str, limit: usize) -> String {
    let kept = &text[..text.floor_char_boundary(limit)];
    kept.replace(char::is_control, " ") + if kept.len() < text.len() { "…" } else { "" }
}

/// For where GitHub shows text as it is but still acts on it, as in a commit message.
pub fn defuse(text: &str) -> String {
    let mut result = String::new();
    for character in clip(text, LONGEST_TEXT).chars() {
        let ends_with = |end: &str| {
            result.get(result.len().saturating_sub(end.len())..).is_some_and(|it| it.eq_ignore_ascii_case(end))
        };
        if ["@", "#", ":/", "www", "gh-"].into_iter().any(ends_with) {
            result.push(WORD_JOINER);
        }
        result.push(character);
    }
    result
}

fn escape(text: &str) -> String {
    let special = |character: &char| "\\`*_[]<>&~|!#$:-+=".contains(*character);
    defuse(text).chars().flat_map(|it| Some(it).filter(special).map(|_| '\\').into_iter().chain([it])).collect()
}

/// A name or a path.
pub fn code(text: &str) -> String {
    let text = clip(text, LONGEST_TEXT);
    let fence = "`".repeat(longest_run(&text) + 1);
    let padding = if fence.len() > 1 || text.is_empty() { " " } else { "" };
    format!("{fence}{padding}{text}{padding}{fence}")
}

/// A sentence of the analysis, in which names stand in backticks.
pub fn prose(text: &str) -> String {
    let text = clip(text, LONGEST_TEXT);
    let mut result = String::new();
    for (index, part) in text.trim().split('`').enumerate().filter(|(_, part)| !part.is_empty()) {
        if index % 2 == 0 {
            result += &escape(part);
        } else {
            // Two spans that touch would read as one with other delimiters.
            result.extend(result.ends_with('`').then_some(WORD_JOINER));
            result += &code(part);
        }
    }
    result
}

/// A fenced block, which must start a line that is in no list or quote.
pub fn block(language: &str, text: &str) -> String {
    let fence = "`".repeat(longest_run(text).max(2) + 1);
    let end = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
    format!("{fence}{language}\n{}{end}{fence}\n", text.replace('\0', "\u{fffd}"))
}

fn longest_run(text: &str) -> usize {
    text.split(|character| character != '`').map(str::len).max().unwrap_or(0)
}

/// `title` is ours, and `body` is Markdown.
pub fn details(title: &str, body: &str) -> String {
    format!("<details><summary>{title}</summary>\n\n{body}\n</details>\n\n")
}

/// As many items as fit into `room` bytes, and then how many did not.
pub fn list(items: impl ExactSizeIterator<Item = String>, room: usize) -> String {
    let (mut text, total) = (String::new(), items.len());
    for (index, item) in items.enumerate() {
        if text.len() + item.len() > room {
            return text + &format!("- and {} more\n", total - index);
        }
        text += &format!("- {item}\n");
    }
    text
}

#[cfg(test)]
mod tests {
    use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

    use super::*;

    #[test]
    fn hostile_text_stays_text() {
        const PIECES: [&str; 24] = [
            "`",
            "``",
            "```",
            "\n",
            "\r",
            " ",
            "    ",
            "@octocat",
            "#12",
            "GH-3",
            "<img src=x>",
            "</details>",
            "<!--",
            "[a](b)",
            "https://a.example",
            "www.a.example",
            "\\",
            "*",
            "_",
            "&#64;me",
            "$x$",
            "|",
            "~~",
            "é",
        ];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..3_000 {
            let text: String = (0..random.usize(..8)).map(|_| PIECES[random.usize(..PIECES.len())]).collect();
            let page = format!("a {} b {} c\n\n{}\nend", prose(&text), code(&text), block("diff", &text));
            let (mut visible, mut in_block) = (String::new(), false);
            for event in Parser::new_ext(&page, Options::all() - Options::ENABLE_SMART_PUNCTUATION) {
                match event {
                    Event::Start(Tag::CodeBlock(_)) | Event::End(TagEnd::CodeBlock) => in_block = !in_block,
                    Event::Text(text) if !in_block => visible += &text,
                    Event::Text(_) | Event::Code(_) | Event::Start(Tag::Paragraph) | Event::End(TagEnd::Paragraph) => {}
                    other => panic!("{text:?} became {other:?} in {page:?}"),
                }
            }
            assert!(visible.ends_with(" cend"), "{page:?}");
            for live in ["@octocat", "@me", "#12", "GH-3", "://", "www."] {
                assert!(!visible.contains(live), "{text:?} left {live} in {visible:?}");
            }
        }
    }
}
