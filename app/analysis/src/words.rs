//! Small pieces of English for messages.

/// "`a`", "`a` and `b`", "`a`, `b` and `c`".
pub fn quoted_list(names: &[impl AsRef<str>]) -> String {
    list(&Vec::from_iter(names.iter().map(|name| format!("`{}`", name.as_ref()))))
}

/// "a", "a and b", "a, b and c".
pub fn list(items: &[String]) -> String {
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// "1 error", "2 errors".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
