//! Conditions, comparisons, text, and questions about the configuration and the toolchain.

use super::{COMPILE_ONLY, Context, LINK_ONLY, WHOLE_ARCHIVE, split};
use crate::failure::{Flow, misuse};
use crate::generate::Generator;
use crate::language::policies::Policy;
use crate::text::{Builder, Value, list, number};
use crate::truth;

fn boolean(value: &Value) -> Flow<bool> {
    match &**value {
        b"0" | b"1" => Ok(*value == "1"),
        _ => Err(misuse(format!("a generator expression needs 0 or 1 where it has \"{value}\""))),
    }
}

/// An integer as C writes it.
fn integer(text: &Value) -> Option<i64> {
    let text = text.text().trim_start().to_ascii_lowercase();
    let (sign, digits) = text.split_at(usize::from(text.starts_with(['+', '-'])));
    let (radix, digits) = match digits.split_at_checked(2) {
        Some(("0x", digits)) => (16, digits),
        Some(("0b", digits)) => (2, digits),
        _ => (if digits.starts_with('0') { 8 } else { 10 }, digits),
    };
    i64::from_str_radix(&[sign, digits].concat(), radix).ok()
}

fn marked(mark: u8, items: &Value) -> Value {
    Value::list(&list::split(items).iter().map(|item| Builder::around(&[mark], item, b"")).collect::<Vec<_>>())
}

impl Generator<'_> {
    /// The expressions that evaluate only some of their content, or take it whole, commas and all.
    pub(super) fn conditional(&mut self, name: &str, content: &Value, context: Context) -> Flow<Option<Value>> {
        Ok(Some(match name {
            "0" | "INSTALL_INTERFACE" | "DEVICE_LINK" => Value::default(),
            "1"
            | "BUILD_INTERFACE"
            | "BUILD_LOCAL_INTERFACE"
            | "HOST_LINK"
            | "TARGET_NAME"
            | "OUTPUT_CONFIG"
            | "COMMAND_CONFIG" => self.evaluate(content, context)?,
            "LINK_ONLY" => marked(LINK_ONLY, &self.evaluate(content, context)?),
            "COMPILE_ONLY" => marked(COMPILE_ONLY, &self.evaluate(content, context)?),
            "LOWER_CASE" => self.evaluate(content, context)?.mapped(<[u8]>::make_ascii_lowercase),
            "UPPER_CASE" => self.evaluate(content, context)?.mapped(<[u8]>::make_ascii_uppercase),
            "MAKE_C_IDENTIFIER" => crate::commands::c_identifier(&self.evaluate(content, context)?),
            "GENEX_EVAL" => self.evaluate(content, context).and_then(|once| self.evaluate(&once, context))?,
            "AND" | "OR" => {
                let decisive = name == "OR";
                for (_, operand) in split(content, b',') {
                    if boolean(&self.evaluate(&operand, context)?)? == decisive {
                        return Ok(Some(Value::flag(decisive)));
                    }
                }
                Value::flag(!decisive)
            }
            "IF" => {
                let [(_, condition), (_, yes), (_, no)] = &split(content, b',').collect::<Vec<_>>()[..] else {
                    return Ok(None);
                };
                let holds = boolean(&self.evaluate(condition, context)?)?;
                self.evaluate(if holds { yes } else { no }, context)?
            }
            _ => return Ok(None),
        }))
    }

    pub(super) fn logic(&mut self, name: &str, parameters: &[Value], context: Context) -> Flow<Option<Value>> {
        let one_of = |value: &[u8], choices: &[Value]| {
            Value::flag(
                choices
                    .iter()
                    .any(|choice| **choice == *value || name == "CONFIG" && choice.eq_ignore_ascii_case(value)),
            )
        };
        // With parameters, a question about the toolchain asks whether the answer is among them.
        let answer = |value: Value| if parameters.is_empty() { value } else { one_of(&value, parameters) };
        Ok(Some(match (name, parameters) {
            ("ANGLE-R", _) => ">".into(),
            ("COMMA", _) => ",".into(),
            ("SEMICOLON", _) => ";".into(),
            ("QUOTE", _) => "\"".into(),
            ("BOOL", [value]) => Value::flag(!truth::is_off(value)),
            ("NOT", [value]) => Value::flag(!boolean(value)?),
            ("STREQUAL", [a, b]) => Value::flag(a == b),
            ("EQUAL", [a, b]) => {
                let (a, b) = integer(a).zip(integer(b)).ok_or_else(|| misuse("$<EQUAL> compares integers"))?;
                Value::flag(a == b)
            }
            ("IN_LIST", [item, _])
                if item.is_empty()
                    && context.head.is_some_and(|head| {
                        !self.state.project.targets[head].policies.is_new(Policy::IN_LIST_SEES_EMPTY_ITEMS)
                    }) =>
            {
                Value::flag(false)
            }
            ("IN_LIST", [item, items]) => {
                Value::flag(list::position(items, item).is_some() || item.is_empty() && items.is_empty())
            }
            ("VERSION_LESS", [a, b]) => Value::flag(number::compare_versions(a, b).is_lt()),
            ("VERSION_GREATER", [a, b]) => Value::flag(number::compare_versions(a, b).is_gt()),
            ("VERSION_EQUAL", [a, b]) => Value::flag(number::compare_versions(a, b).is_eq()),
            ("VERSION_LESS_EQUAL", [a, b]) => Value::flag(number::compare_versions(a, b).is_le()),
            ("VERSION_GREATER_EQUAL", [a, b]) => Value::flag(number::compare_versions(a, b).is_ge()),
            ("LINK_LIBRARY", [feature, items @ ..]) if *feature == "WHOLE_ARCHIVE" => {
                marked(WHOLE_ARCHIVE, &Value::list(items))
            }
            ("LINK_LIBRARY" | "LINK_GROUP", [_, items @ ..]) => Value::list(items),
            ("CONFIG" | "CONFIGURATION", _) => answer(self.variable(context, "CMAKE_BUILD_TYPE")),
            ("PLATFORM_ID", _) => answer(self.variable(context, "CMAKE_SYSTEM_NAME")),
            ("INSTALL_PREFIX", []) => self.variable(context, "CMAKE_INSTALL_PREFIX"),
            ("COMPILE_LANGUAGE" | "LINK_LANGUAGE", _) => answer(self.language.into()),
            ("COMPILE_LANG_AND_ID" | "LINK_LANG_AND_ID", [language, ids @ ..]) if *language == self.language => {
                one_of(&self.variable(context, &format!("CMAKE_{language}_COMPILER_ID")), ids)
            }
            ("COMPILE_LANG_AND_ID" | "LINK_LANG_AND_ID", [_, ..]) => Value::flag(false),
            ("COMPILE_FEATURES", _) => Value::flag(true),
            (_, [version]) if name.ends_with("_COMPILER_VERSION") => Value::flag(
                number::compare_versions(&self.variable(context, &format!("CMAKE_{name}")), version).is_eq(),
            ),
            _ if name.contains("_COMPILER_") => answer(self.variable(context, &format!("CMAKE_{name}"))),
            _ => return Ok(None),
        }))
    }

    pub(super) fn variable(&mut self, context: Context, name: &str) -> Value {
        let name = self.state.name(name);
        self.state.variable_of_directory(context.directory, name).unwrap_or_default()
    }
}
