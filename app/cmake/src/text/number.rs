//! Strings as numbers and versions, as forgiving as the C functions that CMake reads them with.

use std::cmp::Ordering;

/// The whole text as a decimal integer.
pub fn integer(text: &[u8]) -> Option<i64> {
    std::str::from_utf8(text.trim_ascii_start()).ok()?.parse().ok()
}

/// The integer that the text starts with, or 0, like `atoi`.
pub fn leading_integer(text: &[u8]) -> i64 {
    let text = text.trim_ascii_start();
    let sign = usize::from(matches!(text.first(), Some(b'+' | b'-')));
    integer(&text[..sign + digits(&text[sign..])]).unwrap_or(0)
}

/// The number that the text starts with, and whether it is the whole text, like `strtod`.
#[inline]
pub fn leading_float(text: &[u8]) -> Option<(f64, bool)> {
    match *text {
        [digit @ b'0'..=b'9'] => Some(((digit - b'0').into(), true)),
        [b'-', digit @ b'0'..=b'9'] => Some((-f64::from(digit - b'0'), true)),
        _ => any_float(text),
    }
}

fn any_float(text: &[u8]) -> Option<(f64, bool)> {
    let text = text.trim_ascii_start();
    let sign = usize::from(matches!(text.first(), Some(b'+' | b'-')));
    let mut end = sign;
    match &text[sign..] {
        [b'0', b'x' | b'X', hex @ ..] if hex.first().is_some_and(u8::is_ascii_hexdigit) => {
            let digits = hex.iter().map_while(|&byte| char::from(byte).to_digit(16));
            let (value, count) =
                digits.fold((0.0, 0), |(value, count), digit| (value * 16.0 + f64::from(digit), count + 1));
            return Some((if text[0] == b'-' { -value } else { value }, count == hex.len()));
        }
        rest @ [b'i' | b'I' | b'n' | b'N', ..] => {
            let starts = |word: &&str| rest.get(..word.len()).is_some_and(|s| s.eq_ignore_ascii_case(word.as_bytes()));
            end += ["infinity", "inf", "nan"].into_iter().find(starts)?.len();
        }
        [b'0'..=b'9' | b'.', ..] => {
            end += digits(&text[end..]);
            if text.get(end) == Some(&b'.') {
                end += 1 + digits(&text[end + 1..]);
            }
            if let [b'e' | b'E', exponent @ ..] = &text[end..] {
                let sign = usize::from(matches!(exponent.first(), Some(b'+' | b'-')));
                end += Some(digits(&exponent[sign..])).filter(|&count| count > 0).map_or(0, |count| 1 + sign + count);
            }
        }
        _ => return None,
    }
    Some((std::str::from_utf8(&text[..end]).ok()?.parse().ok()?, end == text.len()))
}

fn digits(text: &[u8]) -> usize {
    text.iter().take_while(|byte| byte.is_ascii_digit()).count()
}

/// Compares dotted numbers. A missing component is 0, and a version ends at the first character that is neither.
pub fn compare_versions(mut a: &[u8], mut b: &[u8]) -> Ordering {
    fn component<'a>(text: &mut &'a [u8]) -> (usize, &'a [u8]) {
        let (number, rest) = text.split_at(digits(text));
        *text = rest.strip_prefix(b".").unwrap_or(rest);
        let significant = &number[number.iter().take_while(|&&byte| byte == b'0').count()..];
        (significant.len(), significant)
    }
    while digits(a) + digits(b) > 0 {
        match component(&mut a).cmp(&component(&mut b)) {
            Ordering::Equal => {}
            unequal => return unequal,
        }
    }
    Ordering::Equal
}

/// The order of `strverscmp`: runs of digits compare as numbers, and as fractions when they start with a zero.
pub fn compare_naturally(a: &[u8], b: &[u8]) -> Ordering {
    let same = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let start = same - a[..same].iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    let [x, y] = [a, b].map(|text| &text[start..start + digits(&text[start..])]);
    let zeros = |run: &[u8]| run[..run.len() - 1].iter().take_while(|&&byte| byte == b'0').count();
    let by_number = match (x, y) {
        ([], _) | (_, []) => Ordering::Equal,
        _ if zeros(x) != zeros(y) => zeros(y).cmp(&zeros(x)),
        _ if zeros(x) == 0 => x.len().cmp(&y.len()),
        _ => Ordering::Equal,
    };
    by_number.then_with(|| a.cmp(b))
}
