//! Turns an edit of a CMake list into bytes, in the list's own order, indentation and line endings.

use std::ops::Range;

use bstr::ByteSlice;

use super::edit::Change;
use crate::source::{Call, Source, is_keyword, is_visibility};

/// Bytes to replace, and their replacement, whose line endings are still `\n`.
type Splice = (Range<usize>, String);

/// The text with every change made, or `None` if one of them does not fit it.
pub(crate) fn apply(text: &[u8], changes: impl IntoIterator<Item = Change>) -> Option<Vec<u8>> {
    let mut pending: Vec<Change> = Vec::new();
    for change in changes {
        if !pending.contains(&change) {
            pending.push(change);
        }
    }
    // Additions go first, so that a list which loses one word and gains another keeps its keyword and layout.
    pending.sort_by_key(|change| matches!(change, Change::RemoveWord { .. } | Change::RemoveCall { .. }));
    pending.reverse();

    let mut source = Source::new("", text.into());
    while let Some(change) = pending.pop() {
        let mut text = source.text().to_vec();
        let mut splices = splices(&source, change)?;
        splices.sort_by_key(|(range, _)| std::cmp::Reverse(range.start));
        for (range, replacement) in splices {
            let replacement = replacement.replace("\r\n", "\n").replace('\n', source.line_ending(range.start));
            text.get(range.clone())?;
            // Text that was copied from the file has this in the place of each byte that is not UTF-8.
            if replacement.contains(char::REPLACEMENT_CHARACTER) && !text.is_utf8() {
                return None;
            }
            text.splice(range.clone(), replacement.bytes());
            // A word that went with its command is gone already, and its offset would be another's.
            pending
                .retain(|later| !(matches!(later, Change::RemoveWord { .. }) && range.contains(&later.bytes().start)));
            for later in pending.iter_mut().filter(|later| later.bytes().start >= range.end) {
                later.move_to(later.bytes().start + replacement.len() - range.len());
            }
        }
        source = Source::new("", text.into());
    }
    Some(source.text().to_vec())
}

fn splices(source: &Source, change: Change) -> Option<Vec<Splice>> {
    // Finding the command parses the file, which a patch of thousands of splices cannot do for each.
    let call = if matches!(change, Change::Splice { .. }) { None } else { source.call_at(change.bytes().start) };
    Some(match change {
        Change::Splice { start, end, text } => vec![(start as usize..end as usize, text)],
        Change::RemoveWord { start } => {
            let index = call?.words.iter().position(|word| word.span.start == start as usize)?;
            remove_word(source, call?, index).into_iter().map(|range| (range, String::new())).collect()
        }
        Change::RemoveCall { .. } => {
            let mut span = call?.span.clone();
            let rest = &source.text()[span.end..source.line_around(span.end).end];
            if rest.trim_start().starts_with(b"#") && !rest.trim_start().starts_with(b"#[") {
                span.end += rest.trim_end().len();
            }
            vec![(with_its_space(source, span), String::new())]
        }
        Change::AddWord { keywords, word, .. } => add_word(source, call?, &keywords, &word, None),
        Change::AddWordAfter { previous, keywords, word } => {
            let place = call?.words.partition_point(|other| other.span.start <= previous as usize);
            add_word(source, call?, &keywords, &word, Some(place))
        }
        Change::AddCall { after, command, leading, word, .. } => {
            add_call(source, call?, after, &command, &leading, &word)
        }
    })
}

fn remove_word(source: &Source, call: &Call, index: usize) -> Vec<Range<usize>> {
    let words = &call.words;
    let next = words.get(index + 1).map(|word| word.text.as_str());
    let mut first = index;
    if next.is_none_or(is_keyword) {
        if first > 1 && is_visibility(&words[first - 1].text) {
            first -= 1;
        }
        if first > 1 && is_keyword(&words[first - 1].text) && !next.is_some_and(is_visibility) {
            first -= 1;
        }
    }
    let left = words.len() - (index + 1 - first);
    let needs = match call.name.as_str() {
        "link_libraries" => 1,
        "list" => 3,
        name if name == "add_dependencies" || name.ends_with("_link_libraries") => 2,
        _ => 0,
    };
    if left < needs {
        return vec![with_its_space(source, call.span.clone())];
    }
    let whole = words[first].span.start..words[index].span.end;
    if source.text()[whole.clone()].contains(&b'#') {
        return words[first..=index].iter().map(|word| with_its_space(source, word.span.clone())).collect();
    }
    vec![with_its_space(source, whole)]
}

/// Widens a range that is to be removed by the space that would be left dangling.
fn with_its_space(source: &Source, range: Range<usize>) -> Range<usize> {
    let text = source.text();
    let (first, last) = (source.line_around(range.start), source.line_around(range.end));
    let (before, after) = (&text[first.start..range.start], &text[range.end..last.end]);
    if before.trim().is_empty() && after.trim().is_empty() {
        let above = source.line_around(first.start.saturating_sub(1));
        let below = source.line_around(last.end);
        let next = text.get(last.end..below.end).unwrap_or_default().trim();
        let starts_blank = first.start > 0 && text[above.clone()].trim().is_empty();
        return match next {
            [] | [b')', ..] if starts_blank => above.start..last.end,
            [] if range.start == first.start && source.line_of(range.start) == 1 => first.start..below.end,
            _ => first.start..last.end,
        };
    }
    let previous = text[..range.start].trim_end().len();
    let follows_comment = text[source.line_around(previous).start..previous].contains(&b'#');
    let closes = after.trim_start().starts_with(b")") && !follows_comment;
    if closes || (!before.trim().is_empty() && !before.ends_with(b"(")) {
        previous..range.end
    } else {
        range.start..range.end + after.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count()
    }
}

fn add_word(source: &Source, call: &Call, keywords: &[String], word: &str, place: Option<usize>) -> Vec<Splice> {
    let words = &call.words;
    let mut section = call.leading_words().min(words.len())..words.len();
    let mut found = 0;
    for keyword in keywords {
        let Some(at) = section.clone().find(|&index| words[index].text == *keyword) else { break };
        let ends = |text: &str| is_keyword(text) && (is_visibility(keyword) || !is_visibility(text));
        section = at + 1..(at + 1..section.end).find(|&index| ends(&words[index].text)).unwrap_or(section.end);
        found += 1;
    }
    let Some(last) = section.end.checked_sub(1) else {
        return vec![(call.span.end - 1..call.span.end - 1, word.to_owned())];
    };
    if found < keywords.len() {
        // A helper that only passes `DEPENDS` on would take it for one more of the libraries that it parses itself.
        let lists_libraries = |&index: &usize| {
            let word = &words[index];
            is_keyword(&word.text)
                && (word.text.starts_with("LINK_") || word.text.ends_with("_LIBS"))
                && (source.starts_line(word.span.start) || !source.text()[call.span.clone()].contains(&b'\n'))
        };
        let libraries = (1..words.len()).find(lists_libraries).filter(|_| keywords == ["DEPENDS"]);
        let last = libraries.map_or(last, |index| index - 1);
        return vec![add_section(source, call, last, &keywords[found..].join(" "), word)];
    }
    section.end = section.clone().find(|&index| is_keyword(&words[index].text)).unwrap_or(section.end);

    let items: Vec<&str> = words[section.clone()].iter().map(|item| item.text.as_str()).collect();
    if items.contains(&word) {
        return Vec::new();
    }
    let place = place.filter(|place| (section.start..=section.end).contains(place));
    let place = place.unwrap_or_else(|| section.start + place_in_order(&items, word));
    let model = &words[if place == section.start && !items.is_empty() { place } else { place - 1 }];
    let alone = source.starts_line(model.span.start);
    let indent = source.indentation(model.span.start);
    if place == section.start && !items.is_empty() {
        let above = source.line_around(model.span.start).start.saturating_sub(1);
        if !alone || !source.is_in_comment_line(above) {
            let separator = if alone { format!("\n{indent}") } else { " ".to_owned() };
            return vec![(model.span.start..model.span.start, format!("{word}{separator}"))];
        }
    }
    let before = words[place - 1].span.end;
    let shares_line = words.get(place).is_some_and(|next| source.line_of(next.span.start) == source.line_of(before));
    if alone && !shares_line {
        vec![new_line_after(source, call, before, &format!("{indent}{word}"))]
    } else {
        vec![(before..before, format!(" {word}"))]
    }
}

/// Where `word` goes: in order if the list is mostly sorted, with or without regard to case, else last.
pub(crate) fn place_in_order(items: &[&str], word: &str) -> usize {
    let names: Vec<usize> = (0..items.len()).filter(|&index| !items[index].starts_with(['$', '"', '-'])).collect();
    let descents =
        |fold: fn(&str) -> String| names.windows(2).filter(|it| fold(items[it[0]]) > fold(items[it[1]])).count();
    let (folded, exact) = (descents(str::to_ascii_lowercase), descents(str::to_owned));
    let (fold, descents): (fn(&str) -> String, _) =
        if exact < folded { (str::to_owned, exact) } else { (str::to_ascii_lowercase, folded) };
    if descents * 4 > names.len() || items.iter().any(|item| item.starts_with('-')) {
        return items.len();
    }
    let misplaced = |split: usize| {
        names.iter().enumerate().filter(|&(rank, &index)| (rank < split) != (fold(items[index]) < fold(word))).count()
    };
    match (0..=names.len()).min_by_key(|&split| misplaced(split)) {
        Some(0) => names.first().copied().unwrap_or(items.len()),
        split => split.map_or(items.len(), |split| names[split - 1] + 1),
    }
}

/// Starts a new keyword's list after the argument `last`, laid out as the call's other keywords are.
fn add_section(source: &Source, call: &Call, last: usize, keywords: &str, word: &str) -> Splice {
    let end = call.words[last].span.end;
    let mut on_own_line = call.words[1..].iter().enumerate().filter(|(_, word)| source.starts_line(word.span.start));
    let keyword = on_own_line.clone().find(|(_, word)| is_keyword(&word.text));
    let Some((index, model)) = keyword.or(on_own_line.next()) else {
        return (end..end, format!(" {keywords} {word}"));
    };
    let indent = source.indentation(model.span.start);
    let item = call.words.get(index + 2).filter(|_| keyword.is_some());
    let item_indent = source.indentation(item.unwrap_or(model).span.start);
    let spaced = keyword.is_none() || source.text()[call.span.clone()].lines().any(|line| line.trim().is_empty());
    let gap = if spaced { "\n" } else { "" };
    new_line_after(source, call, end, &format!("{gap}{indent}{keywords}\n{item_indent}{word}"))
}

/// Puts `line` on a line of its own after the argument that ends at `end`, and after that argument's comment.
fn new_line_after(source: &Source, call: &Call, end: usize, line: &str) -> Splice {
    let rest = source.line_around(end).end;
    let commented = rest < call.span.end && source.text()[end..rest].trim_start().starts_with(b"#");
    if commented { (rest..rest, format!("{line}\n")) } else { (end..end, format!("\n{line}")) }
}

fn add_call(source: &Source, beside: &Call, after: bool, command: &str, leading: &[String], word: &str) -> Vec<Splice> {
    let calls = source.calls();
    let index = calls.partition_point(|call| call.span.start < beside.span.start);
    let neighbour = calls.get(if after { index + 1 } else { index.wrapping_sub(1) });
    let is_wanted =
        |call: &&Call| call.name == command && call.words.iter().map(|word| &word.text).take(leading.len()).eq(leading);
    if let Some(call) = neighbour.filter(is_wanted) {
        return add_word(source, call, &leading[call.leading_words().min(leading.len())..], word, None);
    }
    let (indent, leading) = (source.indentation(beside.span.start), leading.join(" "));
    if after {
        let end = source.end_of_line(beside.span.end - 1);
        vec![(end..end, format!("\n{indent}{command}({leading} {word})"))]
    } else {
        let start = beside.span.start;
        vec![(start..start, format!("{command}({leading}\n{indent}  {word}\n{indent}  )\n\n{indent}"))]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Makes the changes with Unix and with Windows line endings, and expects the same result.
    fn check(before: &str, changes: impl Fn(&str) -> Vec<Change>, expected: &str) {
        for ending in ["\n", "\r\n"] {
            let before = before.replace('\n', ending);
            let after = apply(before.as_bytes(), changes(&before)).unwrap();
            assert_eq!(after.to_str().unwrap(), expected.replace('\n', ending));
        }
    }

    fn removing(before: &str, words: &[&str], expected: &str) {
        let remove = |text: &str, word: &str| Change::RemoveWord { start: text.find(word).unwrap() as u32 };
        check(before, |text| words.iter().map(|word| remove(text, word)).collect(), expected);
    }

    fn strings(words: &str) -> Vec<String> {
        words.split_whitespace().map(String::from).collect()
    }

    fn adding(before: &str, keywords: &str, words: &str, expected: &str) {
        let add = |word| Change::AddWord { call: 0, keywords: strings(keywords), word };
        check(before, |_| strings(words).into_iter().map(add).collect(), expected);
    }

    #[test]
    fn a_word_goes_with_its_space() {
        removing("f(t One Two)\n", &["One"], "f(t Two)\n");
        removing("f(t One Two)\n", &["Two"], "f(t One)\n");
        removing("f(t\n  One\n  Two\n  )\n", &["One"], "f(t\n  Two\n  )\n");
        removing("f(t\n  One Two\n  )\n", &["One"], "f(t\n  Two\n  )\n");
        removing("f(t\n  One\n  Two)\n", &["Two"], "f(t\n  One)\n");
        removing("f(t\n  One # why\n  Two)\n", &["Two"], "f(t\n  One # why\n  )\n");
    }

    #[test]
    fn a_keyword_goes_with_its_last_word() {
        let call = "f(t\n  a.c\n\n  LINK_LIBS PUBLIC\n  One\n  MLIRIR\n  )\n";
        removing(call, &["One"], "f(t\n  a.c\n\n  LINK_LIBS PUBLIC\n  MLIRIR\n  )\n");
        removing(call, &["One", "MLIRIR"], "f(t\n  a.c\n  )\n");
        removing("f(t LINK_LIBS PUBLIC One PRIVATE Two)", &["One"], "f(t LINK_LIBS PRIVATE Two)");
        removing("f(t LINK_LIBS One PRIVATE Two)", &["One"], "f(t LINK_LIBS PRIVATE Two)");
        removing("f(t\n  A_LIBS\n    One\n  B_LIBS\n    Two\n)", &["One"], "f(t\n  B_LIBS\n    Two\n)");
    }

    #[test]
    fn a_command_goes_with_the_comment_on_its_line() {
        check(
            "a()\nset(B) # why\nc()\n",
            |text| vec![Change::RemoveCall { start: text.find("set").unwrap() as u32 }],
            "a()\nc()\n",
        );
    }

    #[test]
    fn a_word_that_goes_with_its_command_takes_no_other_along() {
        let changes = |_: &str| vec![Change::RemoveCall { start: 0 }, Change::RemoveWord { start: 6 }];
        check("set(A One)\nset(B Two)\n", changes, "set(B Two)\n");
    }

    #[test]
    fn an_emptied_link_command_goes() {
        removing("a()\n\ntarget_link_libraries(t PRIVATE One)\n\nb()\n", &["One"], "a()\n\nb()\n");
        removing("set(LIBS One)\n", &["One"], "set(LIBS)\n");
    }

    #[test]
    fn a_new_word_follows_the_order_and_layout_of_its_list() {
        let call = "f(t\n\tLINK_LIBS\n\t\tBeta # why\n\t\tDelta\n\tDEPENDS gen)\n";
        let all = "f(t\n\tLINK_LIBS\n\t\tAlpha\n\t\tBeta # why\n\t\tChi\n\t\tDelta\n\t\tEta\n\tDEPENDS gen)\n";
        adding(call, "LINK_LIBS", "Chi Eta Alpha", all);
        adding("set(LIBS Zeta Eta Beta)", "", "Chi", "set(LIBS Zeta Eta Beta Chi)");
        adding("set(LIBS KitIR KitInfer KitSide)", "", "KitArith", "set(LIBS KitArith KitIR KitInfer KitSide)");
        adding("set(LIBS\n  Beta)", "", "Chi Beta", "set(LIBS\n  Beta\n  Chi)");
        adding(
            "f(t LINK_LIBS PRIVATE A1b PUBLIC Zz)",
            "LINK_LIBS PUBLIC",
            "Bb",
            "f(t LINK_LIBS PRIVATE A1b PUBLIC Bb Zz)",
        );
    }

    #[test]
    fn dependencies_go_before_the_libraries() {
        adding("f(t a.c OWN_LIBS b)", "DEPENDS", "gen", "f(t a.c DEPENDS gen OWN_LIBS b)");
        let after = "f(t\n  a.c\n\n  DEPENDS\n  gen\n\n  LINK_LIBS\n  b\n)";
        adding("f(t\n  a.c\n\n  LINK_LIBS\n  b\n)", "DEPENDS", "gen", after);
    }

    #[test]
    fn a_new_keyword_or_command_is_written_once() {
        adding(
            "f(t\n  a.c\n  )\n",
            "LINK_LIBS PUBLIC",
            "Two One",
            "f(t\n  a.c\n\n  LINK_LIBS PUBLIC\n  One\n  Two\n  )\n",
        );
        adding("f(t a.c)\n", "DEPENDS", "gen", "f(t a.c DEPENDS gen)\n");
        let add = |after, command: &'static str, leading: &'static str| {
            let change = move |word| Change::AddCall {
                beside: 0,
                after,
                command: command.into(),
                leading: strings(leading),
                word,
            };
            move |_: &str| strings("Two One").into_iter().map(change).collect()
        };
        check("f(t)\n", add(false, "set", "PARTS"), "set(PARTS\n  One\n  Two\n  )\n\nf(t)\n");
        check("f(t)\n", add(true, "link", "t PRIVATE"), "f(t)\nlink(t PRIVATE One Two)\n");
    }
}
