//! `math(EXPR)`: C's operators on 64-bit integers.

use crate::evaluator::Evaluator;
use crate::failure::{Flow, limit, misuse, wrong_arguments};
use crate::limits;
use crate::text::Value;

/// From the loosest to the tightest.
const PRECEDENCE: [&[&str]; 6] = [&["|"], &["^"], &["&"], &["<<", ">>"], &["+", "-"], &["*", "/", "%"]];

pub fn math(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let (out, expression, hexadecimal) = match arguments {
        [mode, out, expression] if *mode == "EXPR" => (out, expression, false),
        [mode, out, expression, keyword, format]
            if *mode == "EXPR" && *keyword == "OUTPUT_FORMAT" && (*format == "DECIMAL" || *format == "HEXADECIMAL") =>
        {
            (out, expression, *format == "HEXADECIMAL")
        }
        _ => return Err(wrong_arguments()),
    };
    limits::spend(expression.len() as u64 * 20);
    let mut parser = Parser { rest: expression, too_deep: false };
    let result = parser.binary(0, 0).filter(|_| parser.skip_blanks().is_empty());
    if parser.too_deep {
        return Err(limit(format!("the expression is nested past the limit of {}", limits::NESTING)));
    }
    let result = result.ok_or_else(|| misuse(format!("cannot evaluate \"{expression}\"")))?;
    this.set(out, if hexadecimal { format!("{result:#x}").into() } else { Value::number(result) });
    Ok(())
}

struct Parser<'a> {
    rest: &'a [u8],
    too_deep: bool,
}

impl Parser<'_> {
    /// CMake passes over any character that means nothing in an expression, with a warning.
    fn skip_blanks(&mut self) -> &[u8] {
        let is_token = |at: &usize| match self.rest[*at..] {
            [b'<', b'<', ..] | [b'>', b'>', ..] => true,
            [byte, ..] => byte.is_ascii_digit() || b"|^&+-*/%~()".contains(&byte),
            [] => true,
        };
        self.rest = &self.rest[(0..self.rest.len()).find(is_token).unwrap_or(self.rest.len())..];
        self.rest
    }

    fn eat(&mut self, token: &str) -> bool {
        self.skip_blanks();
        self.rest.strip_prefix(token.as_bytes()).map(|rest| self.rest = rest).is_some()
    }

    fn binary(&mut self, level: usize, depth: usize) -> Option<i64> {
        let Some(operators) = PRECEDENCE.get(level) else { return self.unary(depth) };
        let mut left = self.binary(level + 1, depth)?;
        while let Some(&operator) = operators.iter().find(|operator| self.eat(operator)) {
            let right = self.binary(level + 1, depth)?;
            left = match operator {
                "|" => left | right,
                "^" => left ^ right,
                "&" => left & right,
                "<<" => left.wrapping_shl(right as u32),
                ">>" => left.wrapping_shr(right as u32),
                "+" => left.wrapping_add(right),
                "-" => left.wrapping_sub(right),
                "*" => left.wrapping_mul(right),
                "/" => left.checked_div(right)?,
                _ => left.checked_rem(right)?,
            };
        }
        Some(left)
    }

    fn unary(&mut self, depth: usize) -> Option<i64> {
        if depth > limits::NESTING {
            self.too_deep = true;
            None
        } else if self.eat("+") {
            self.unary(depth + 1)
        } else if self.eat("-") {
            self.unary(depth + 1).map(i64::wrapping_neg)
        } else if self.eat("~") {
            self.unary(depth + 1).map(|value| !value)
        } else if self.eat("(") {
            self.binary(0, depth + 1).filter(|_| self.eat(")"))
        } else {
            let radix = if self.eat("0x") || self.eat("0X") { 16 } else { 10 };
            let length = self.rest.iter().take_while(|&&byte| char::from(byte).is_digit(radix)).count();
            i64::from_str_radix(std::str::from_utf8(self.rest.split_off(..length)?).ok()?, radix).ok()
        }
    }
}
