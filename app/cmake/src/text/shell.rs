//! Strings as command lines.

use super::{Builder, Value};

/// Splits at white space outside quotes. Unlike a shell, CMake honours `\` inside single quotes and expands nothing.
pub fn unix_words(line: &Value) -> Vec<Value> {
    let (mut words, mut word, mut quote, mut escaped) = (Vec::new(), None::<Builder>, None, false);
    for (at, &byte) in line.iter().enumerate() {
        if !escaped && quote.is_none() && byte.is_ascii_whitespace() {
            words.extend(word.take().map(Builder::finish));
            continue;
        }
        let word = word.get_or_insert_with(|| {
            let mut word = Builder::default();
            word.mark(line.slice(at..at + 1).origin());
            word
        });
        match byte {
            _ if std::mem::take(&mut escaped) => word.push_bytes(&[byte]),
            b'\\' => escaped = true,
            b'"' | b'\'' if quote.is_none() => quote = Some(byte),
            _ if quote == Some(byte) => quote = None,
            _ => word.push_bytes(&[byte]),
        }
    }
    words.extend(word.map(Builder::finish));
    words
}

/// Splits as Microsoft's C runtime does, where a backslash is special only before a quote.
pub fn windows_words(line: &[u8]) -> Vec<Value> {
    let (mut words, mut word, mut quoted, mut backslashes) = (Vec::new(), None::<Vec<u8>>, false, 0);
    for &byte in line {
        if byte.is_ascii_whitespace() && !quoted {
            words.extend(word.take().map(|word| Value::from(&word[..])));
        } else {
            let word = word.get_or_insert_default();
            if byte == b'"' {
                word.truncate(word.len() - (backslashes - backslashes / 2));
            }
            if byte == b'"' && backslashes % 2 == 0 { quoted = !quoted } else { word.push(byte) }
        }
        backslashes = if byte == b'\\' { backslashes + 1 } else { 0 };
    }
    words.extend(word.map(|word| Value::from(&word[..])));
    words
}
