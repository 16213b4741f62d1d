//! What CMake takes as true and false. Most strings are neither.

/// `1`, `ON`, `YES`, `TRUE` or `Y`, in any letter case.
pub fn is_on(text: &[u8]) -> bool {
    match text {
        [byte] => matches!(byte, b'1' | b'Y' | b'y'),
        _ => [&b"ON"[..], b"YES", b"TRUE"].iter().any(|word| text.eq_ignore_ascii_case(word)),
    }
}

/// Empty, `0`, `OFF`, `NO`, `FALSE`, `N` or `IGNORE` in any letter case, or a `NOTFOUND` value.
pub fn is_off(text: &[u8]) -> bool {
    match text {
        [] => true,
        [byte] => matches!(byte, b'0' | b'N' | b'n'),
        _ => {
            [&b"OFF"[..], b"NO", b"FALSE", b"IGNORE"].iter().any(|word| text.eq_ignore_ascii_case(word))
                || is_not_found(text)
        }
    }
}

pub fn is_not_found(text: &[u8]) -> bool {
    text == b"NOTFOUND" || text.ends_with(b"-NOTFOUND")
}
