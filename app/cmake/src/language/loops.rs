//! `foreach` and `while`.

use super::names::Name;
use super::policies::Policy;
use super::program::{Block, Invocation};
use crate::commands::Sections;
use crate::evaluator::Evaluator;
use crate::failure::{Flow, Stop, limit, misuse, unknown_argument, wrong_arguments};
use crate::limits;
use crate::text::{Value, list, number};

fn too_many_rounds() -> Stop {
    limit(format!("a loop passed the limit of {} rounds", limits::ELEMENTS))
}

impl Evaluator {
    /// Runs a loop's body once, and says whether to go on.
    #[inline]
    fn round(&mut self, body: &Block) -> Flow<bool> {
        limits::spend(limits::COMMAND_WORK / 2);
        self.check_limits()?;
        self.loop_depth += 1;
        let outcome = self.run(body);
        self.loop_depth -= 1;
        match outcome {
            Ok(()) | Err(Stop::Continue) => Ok(true),
            Err(Stop::Break) => Ok(false),
            Err(stop) => Err(stop),
        }
    }

    pub(super) fn repeat_while(&mut self, head: &Invocation, body: &Block) -> Flow {
        if head.arguments.is_empty() {
            return Err(wrong_arguments());
        }
        for _ in 0..limits::ELEMENTS {
            let holds = match self.condition(head) {
                Err(Stop::Failed(_)) if !self.is_new(Policy::WHILE_REPORTS_ERRORS) => false,
                holds => holds?,
            };
            if !holds || !self.round(body)? {
                return Ok(());
            }
            self.begin(head)?;
        }
        Err(too_many_rounds())
    }

    pub(super) fn for_each(&mut self, head: &Invocation, body: &Block) -> Flow {
        let mut arguments = Vec::new();
        self.expand_all(&head.arguments, &mut arguments)?;
        let (variable, rest) = arguments.split_first().ok_or_else(wrong_arguments)?;
        let variable = self.names.of(variable);
        match arguments.iter().position(|argument| *argument == "IN") {
            Some(0) => Err(wrong_arguments()),
            Some(at) => self.for_each_in(&arguments[..at], &arguments[at + 1..], body),
            None if rest.first().is_some_and(|first| *first == "RANGE") => {
                self.iterate(&[variable], &[&range(&rest[1..])?], body)
            }
            None => self.iterate(&[variable], &[rest], body),
        }
    }

    fn for_each_in(&mut self, variables: &[Value], arguments: &[Value], body: &Block) -> Flow {
        let sections = Sections::new(arguments, &["LISTS", "ITEMS", "ZIP_LISTS"]);
        if let Some(stray) = sections.leading.first() {
            return Err(unknown_argument(stray));
        }
        let mut names: Vec<Name> = variables.iter().map(|variable| self.names.of(variable)).collect();
        if sections.has("ZIP_LISTS") {
            let mut lists = Vec::new();
            for variable in sections.all("ZIP_LISTS") {
                lists.push(list::all(&self.get_named(variable).unwrap_or_default()));
                if lists.iter().map(Vec::len).sum::<usize>() + lists.len() * lists.len() > limits::ELEMENTS {
                    return Err(too_many_rounds());
                }
            }
            if let [prefix] = variables {
                names = (0..lists.len()).map(|n| self.names.joined(&[prefix, format!("_{n}").as_bytes()])).collect();
            }
            if names.len() != lists.len() || sections.has("LISTS") || sections.has("ITEMS") {
                return Err(misuse("ZIP_LISTS stands alone, with one loop variable or one for each list"));
            }
            return self.iterate(&names, &lists.iter().map(Vec::as_slice).collect::<Vec<_>>(), body);
        }
        if names.len() != 1 {
            return Err(misuse("only ZIP_LISTS takes several loop variables"));
        }
        let mut items = Vec::new();
        for (keyword, values) in sections.iter() {
            for value in values {
                match keyword {
                    "ITEMS" => items.push(value.clone()),
                    _ => list::for_each(&self.get_named(value).unwrap_or_default(), |item| items.push(item)),
                }
                if items.len() > limits::ELEMENTS {
                    return Err(too_many_rounds());
                }
            }
        }
        self.iterate(&names, &[&items], body)
    }

    fn iterate(&mut self, variables: &[Name], columns: &[&[Value]], body: &Block) -> Flow {
        let local = self.is_new(Policy::LOOP_VARIABLE_IS_LOCAL);
        let before: smallvec::SmallVec<[_; 2]> = variables
            .iter()
            .map(|&name| if local { self.normal_value(name) } else { Some(self.lookup(name).unwrap_or_default()) })
            .collect();
        let rounds = columns.iter().map(|column| column.len()).max().unwrap_or(0);
        let (size, site) = (rounds * size_of::<Value>(), self.site);
        limits::hold(size);
        let mut outcome = Ok(true);
        for index in 0..rounds {
            for (&name, column) in variables.iter().zip(columns) {
                self.provide(name, column.get(index).cloned());
            }
            outcome = self.round(body);
            (self.site, self.guessing) = (site, false);
            if !matches!(outcome, Ok(true)) {
                break;
            }
        }
        limits::release(size);
        variables.iter().zip(before).for_each(|(&name, value)| self.provide(name, value));
        outcome.map(drop)
    }
}

fn range(bounds: &[Value]) -> Flow<Vec<Value>> {
    let bound = |text: &Value| {
        let leading = number::leading_float(text).and(i32::try_from(number::leading_integer(text)).ok());
        leading.map(i64::from).ok_or_else(|| misuse(format!("\"{text}\" is not an integer")))
    };
    let (start, stop, step) = match bounds.iter().map(bound).collect::<Flow<Vec<_>>>()?[..] {
        [stop] => (0, stop, 0),
        [start, stop] => (start, stop, 0),
        [start, stop, step] => (start, stop, step),
        _ => (0, 0, 0),
    };
    let step = match step {
        0 if start > stop => -1,
        0 => 1,
        step if (stop - start).signum() == -step.signum() => return Err(misuse("the range never reaches its end")),
        step => step,
    };
    let rounds = (stop - start) / step + 1;
    if rounds > limits::ELEMENTS as i64 {
        return Err(too_many_rounds());
    }
    Ok((0..rounds).map(|round| Value::number(start + round * step)).collect())
}
