//! `string`.

use bstr::ByteSlice;
use sha2::Digest;

use super::Sections;
use crate::evaluator::Evaluator;
use crate::failure::{Flow, failure, misuse, unknown_argument, wrong_arguments};
use crate::language::policies::Policy;
use crate::model::ProblemKind;
use crate::text::{Builder, Value, list, number, regex};
use crate::{genex, limits};

pub fn string(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let (operation, rest) = arguments.split_first().ok_or_else(wrong_arguments)?;
    limits::spend(rest.iter().map(|argument| argument.len() as u64).sum());
    let concatenated = |inputs: &[Value]| Value::join(inputs, b"");
    let (out, result) = match (&**operation, rest) {
        (b"APPEND" | b"PREPEND", [_]) => return Ok(()),
        (b"APPEND", [variable, inputs @ ..]) => {
            let name = this.names.of(variable);
            this.extend(name, inputs, b"");
            return Ok(());
        }
        (b"PREPEND", [variable, inputs @ ..]) => {
            (variable, Value::join(inputs.iter().chain(&this.get_named(variable)), b""))
        }
        (b"CONCAT", [out, inputs @ ..]) => (out, concatenated(inputs)),
        (b"JOIN", [glue, out, inputs @ ..]) => (out, Value::join(inputs, glue)),
        (b"TOUPPER", [input, out, ..]) => (out, input.mapped(<[u8]>::make_ascii_uppercase)),
        (b"TOLOWER", [input, out, ..]) => (out, input.mapped(<[u8]>::make_ascii_lowercase)),
        (b"LENGTH", [input, out]) => (out, Value::number(input.len())),
        (b"STRIP", [input, out]) => (out, list::strip(input)),
        (b"GENEX_STRIP", [input, out]) => (out, genex::strip(input)),
        (b"REPLACE", [old, new, out, inputs @ ..]) if !inputs.is_empty() => {
            (out, list::replace(&concatenated(inputs), old, new))
        }
        (b"FIND", [input, wanted, out]) => (out, Value::position(crate::text::find(input, wanted))),
        (b"FIND", [input, wanted, out, reverse]) if *reverse == "REVERSE" => {
            (out, Value::position(input.rfind(&**wanted)))
        }
        (b"SUBSTRING", [input, start, length, out]) => (out, substring(input, start, length)?),
        (b"REPEAT", [input, count, out]) => (out, repeat(input, count)?),
        (b"COMPARE", [relation, a, b, out]) => (out, Value::flag(compare(relation, a, b)?)),
        (b"ASCII", [codes @ .., out]) if !codes.is_empty() => {
            let byte = |code: &Value| u8::try_from(number::leading_integer(code)).ok().filter(|&byte| byte > 0);
            let bytes: Option<Vec<u8>> = codes.iter().map(byte).collect();
            (out, bytes.ok_or_else(|| misuse("ASCII takes codes from 1 to 255"))?[..].into())
        }
        (b"HEX", [input, out]) => (out, hex::encode(&**input).into()),
        (b"MAKE_C_IDENTIFIER", [input, out]) => (out, c_identifier(input)),
        (b"CONFIGURE", [input, out, options @ ..])
            if options.iter().all(|it| *it == "@ONLY" || *it == "ESCAPE_QUOTES") =>
        {
            (out, this.configure_text(input, options)?)
        }
        (b"REGEX", [mode, rest @ ..]) => return match_regex(this, mode, rest),
        (b"JSON", _) => return super::json::json(this, rest),
        (b"TIMESTAMP", [out, format @ ..]) => (out, timestamp(format)),
        (b"RANDOM", [options @ .., out]) => (out, random(this, options)?),
        (b"UUID", [out, options @ ..]) => (out, uuid(options)?),
        (_, [out, input]) if is_hash(operation) => (out, hash(operation, input)?),
        _ => return Err(misuse(format!("has no operation {operation} with these arguments"))),
    };
    this.set(out, result);
    Ok(())
}

fn substring(input: &Value, start: &Value, length: &Value) -> Flow<Value> {
    let start = usize::try_from(number::leading_integer(start)).ok().filter(|&start| start <= input.len());
    match (start, number::leading_integer(length)) {
        (Some(start), -1) => Ok(input.starting_at(start)),
        (Some(start), length @ 0..) => Ok(input.slice(start..input.len().min(start.saturating_add(length as usize)))),
        _ => Err(misuse("SUBSTRING is out of range")),
    }
}

fn repeat(input: &Value, count: &Value) -> Flow<Value> {
    let count = number::integer(count).and_then(|count| usize::try_from(count).ok());
    let count = count.ok_or_else(|| misuse("REPEAT needs a count that is not negative"))?;
    if input.len().saturating_mul(count) > limits::VALUE_BYTES {
        limits::overflow();
        return Ok(Value::default());
    }
    Ok(input.repeat(count)[..].into())
}

fn compare(relation: &Value, a: &[u8], b: &[u8]) -> Flow<bool> {
    Ok(match &**relation {
        b"LESS" => a < b,
        b"GREATER" => a > b,
        b"EQUAL" => a == b,
        b"NOTEQUAL" => a != b,
        b"LESS_EQUAL" => a <= b,
        b"GREATER_EQUAL" => a >= b,
        _ => return Err(unknown_argument(relation)),
    })
}

pub fn c_identifier(input: &Value) -> Value {
    let cleaned = input
        .mapped(|bytes| bytes.iter_mut().filter(|byte| !byte.is_ascii_alphanumeric()).for_each(|byte| *byte = b'_'));
    if input.first().is_some_and(u8::is_ascii_digit) { Builder::around(b"_", &cleaned, b"") } else { cleaned }
}

fn match_regex(this: &mut Evaluator, mode: &Value, arguments: &[Value]) -> Flow {
    let (pattern, replacement, out, inputs) = match (&**mode, arguments) {
        (b"QUOTE", [out, inputs @ ..]) if !inputs.is_empty() => {
            let quote = |&byte: &u8| b"^$.[]*+?|()\\".contains(&byte).then_some(b'\\').into_iter().chain([byte]);
            this.set(out, &Value::join(inputs, b"").iter().flat_map(quote).collect::<Vec<_>>()[..]);
            return Ok(());
        }
        (b"MATCH" | b"MATCHALL", [pattern, out, inputs @ ..]) if !inputs.is_empty() => (pattern, None, out, inputs),
        (b"REPLACE", [pattern, new, out, inputs @ ..]) if !inputs.is_empty() => (pattern, Some(new), out, inputs),
        _ => return Err(misuse(format!("has no operation REGEX {mode} with these arguments"))),
    };
    let (regex, input) = (this.regexes.get(pattern)?, Value::join(inputs, b""));
    let matches = match &**mode {
        b"MATCH" => regex.find(&input).into_iter().collect(),
        _ => regex.find_all(&input, !this.is_new(Policy::ANCHOR_MATCHES_ONCE)),
    };
    this.store_matches(&input, matches.last());
    let result = match replacement {
        Some(replacement) => regex::substitute(&input, &matches, replacement)?,
        None => Value::list(&matches.iter().map(|groups| input.slice(groups.whole())).collect::<Vec<_>>()),
    };
    this.set(out, result);
    Ok(())
}

pub fn is_hash(name: &[u8]) -> bool {
    name == b"MD5" || name.starts_with(b"SHA")
}

pub fn hash(algorithm: &Value, input: &[u8]) -> Flow<Value> {
    fn digest<D: Digest>(input: &[u8]) -> Value {
        hex::encode(D::digest(input)).into()
    }
    limits::spend(input.len() as u64 * 8);
    Ok(match &**algorithm {
        b"MD5" => digest::<md5::Md5>(input),
        b"SHA1" => digest::<sha1::Sha1>(input),
        b"SHA224" => digest::<sha2::Sha224>(input),
        b"SHA256" => digest::<sha2::Sha256>(input),
        b"SHA384" => digest::<sha2::Sha384>(input),
        b"SHA512" => digest::<sha2::Sha512>(input),
        b"SHA3_224" => digest::<sha3::Sha3_224>(input),
        b"SHA3_256" => digest::<sha3::Sha3_256>(input),
        b"SHA3_384" => digest::<sha3::Sha3_384>(input),
        b"SHA3_512" => digest::<sha3::Sha3_512>(input),
        _ => return Err(failure(ProblemKind::BadArguments, algorithm, format!("has no hash called {algorithm}"))),
    })
}

/// Results must not depend on when they were worked out, so it is always the start of 2000.
pub fn timestamp(options: &[Value]) -> Value {
    const FIELDS: [(&str, &str); 20] = [
        ("%Y", "2000"),
        ("%y", "00"),
        ("%m", "01"),
        ("%d", "01"),
        ("%j", "001"),
        ("%H", "00"),
        ("%I", "12"),
        ("%M", "00"),
        ("%S", "00"),
        ("%s", "946684800"),
        ("%f", "000000"),
        ("%U", "00"),
        ("%V", "52"),
        ("%w", "6"),
        ("%a", "Sat"),
        ("%A", "Saturday"),
        ("%b", "Jan"),
        ("%B", "January"),
        ("%z", "+0000"),
        ("%Z", "UTC"),
    ];
    let format = match options.first() {
        None => "%Y-%m-%dT%H:%M:%S".into(),
        Some(zone) if *zone == "UTC" => "%Y-%m-%dT%H:%M:%SZ".into(),
        Some(format) => format.text(),
    };
    limits::spend(format.len() as u64 * 100);
    let fill = |piece: &str| FIELDS.iter().fold(piece.to_owned(), |text, (field, value)| text.replace(field, value));
    format.split("%%").map(fill).collect::<Vec<_>>().join("%").into()
}

/// Differs from call to call, as names made from it must, but not from run to run.
fn random(this: &mut Evaluator, options: &[Value]) -> Flow<Value> {
    let options = Sections::new(options, &["LENGTH", "ALPHABET", "RANDOM_SEED"]);
    let alphabet =
        options.one("ALPHABET").map_or(&b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"[..], |a| a);
    let length = options.one("LENGTH").map_or(5, |length| number::leading_integer(length));
    if alphabet.is_empty() || length < 1 {
        return Err(misuse("RANDOM needs an alphabet and a positive length"));
    }
    let length = (length as usize).min(limits::VALUE_BYTES + 1);
    limits::spend(length as u64 * 4);
    Ok((0..length).map(|_| alphabet[this.host.random.usize(..alphabet.len())]).collect::<Vec<_>>()[..].into())
}

fn uuid(options: &[Value]) -> Flow<Value> {
    let options = Sections::new(options, &["NAMESPACE", "NAME", "TYPE", "UPPER"]);
    let namespace = options.one("NAMESPACE").and_then(|text| uuid::Uuid::try_parse_ascii(text).ok());
    let name = options.one("NAME").map_or(&[][..], |name| name);
    let id = match (namespace, options.one("TYPE").map(|kind| &**kind)) {
        (Some(namespace), Some(b"MD5")) => uuid::Uuid::new_v3(&namespace, name),
        (Some(namespace), Some(b"SHA1")) => uuid::Uuid::new_v5(&namespace, name),
        _ => return Err(misuse("UUID needs a NAMESPACE, and MD5 or SHA1 as its TYPE")),
    };
    Ok(if options.has("UPPER") { format!("{id:X}") } else { id.to_string() }.into())
}
