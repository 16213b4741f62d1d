//! Running cases through real CMake and the evaluator, and demanding the same outcome.

use std::collections::BTreeMap;

use crate::case::{Case, Expect};
use crate::{ours, real};

/// Each thing that a run showed: the number of its case, what it is, and its value.
pub type Facts = Vec<(usize, String, String)>;
/// The messages of a run that failed, each with the case that it names.
pub type Errors = Vec<(Option<usize>, String)>;

type Outcome = Result<BTreeMap<String, String>, String>;

/// Runs the cases together, then again without those that failed, until the rest succeed.
fn sift(numbers: &[usize], run: &dyn Fn(&[usize]) -> Result<Facts, Errors>, outcomes: &mut BTreeMap<usize, Outcome>) {
    let mut numbers = numbers.to_vec();
    while !numbers.is_empty() {
        let errors = match run(&numbers) {
            Err(errors) => errors,
            Ok(facts) => {
                outcomes.extend(numbers.iter().map(|&number| (number, Ok(BTreeMap::new()))));
                for (number, what, value) in facts {
                    outcomes.get_mut(&number).unwrap().as_mut().unwrap().insert(what, value);
                }
                return;
            }
        };
        let (count, only) = (numbers.len(), (numbers.len() == 1).then(|| numbers[0]));
        for (number, message) in errors {
            if let Some(number) = only.or(number) {
                outcomes.entry(number).or_insert(Err(message));
            }
        }
        numbers.retain(|number| !outcomes.contains_key(number));
        if numbers.len() == count {
            return numbers.chunks(count.div_ceil(2)).for_each(|half| sift(half, run, outcomes));
        }
    }
}

fn outcomes(cases: &[&Case], run: &dyn Fn(&[usize]) -> Result<Facts, Errors>) -> Vec<Outcome> {
    let mut outcomes = BTreeMap::new();
    // A failure makes its whole batch run again, so the cases that may fail go in small ones.
    for (expect, batch) in [(Expect::Success, 1000), (Expect::Failure, 100), (Expect::Either, 40)] {
        let numbers: Vec<usize> = (0..cases.len()).filter(|&number| cases[number].expect == expect).collect();
        numbers.chunks(batch).for_each(|numbers| sift(numbers, run, &mut outcomes));
    }
    outcomes.into_values().collect()
}

fn difference(expect: Expect, real: &Outcome, ours: &Outcome) -> Option<String> {
    Some(match (real, ours) {
        (Err(message), _) if expect == Expect::Success => format!("the case is wrong, for CMake refuses it: {message}"),
        (Ok(_), _) if expect == Expect::Failure => "the case is wrong, for CMake accepts it".into(),
        (Err(_), Err(_)) => return None,
        (Ok(real), Ok(ours)) if real == ours => return None,
        (Err(message), Ok(_)) => format!("only CMake refuses it: {message}"),
        (Ok(_), Err(message)) => format!("only we refuse it: {message}"),
        (Ok(real), Ok(ours)) => {
            let keys = real.keys().chain(ours.keys().filter(|key| !real.contains_key(*key)));
            let differing = keys.filter(|key| real.get(*key) != ours.get(*key));
            differing
                .map(|key| format!("{key}\n  CMake: {:?}\n  ours:  {:?}\n", real.get(key), ours.get(key)))
                .collect()
        }
    })
}

/// Each group must also have a case that shows something, unless it is one of failures.
pub fn assert_agreement(groups: &[Vec<Case>]) {
    let cases: Vec<&Case> = groups.iter().flatten().collect();
    assert!(!cases.is_empty());
    let cmake = real::Project::new(&cases);
    let real = outcomes(&cases, &|numbers| cmake.run(numbers));
    let ours = outcomes(&cases, &|numbers| ours::run(&cases, numbers));

    let (mut faults, mut results) = (Vec::new(), real.iter().zip(&ours));
    for group in groups {
        let mut shows_something = false;
        for (case, (real, ours)) in group.iter().zip(&mut results) {
            shows_something |= real.as_ref().is_ok_and(|facts| facts.values().any(|value| !value.is_empty()));
            faults.extend(
                difference(case.expect, real, ours).map(|fault| format!("{}\n=> {}", case.label, fault.trim())),
            );
        }
        if !shows_something && group[0].expect != Expect::Failure {
            faults.push(format!("{}\n=> the case shows nothing", group[0].label));
        }
    }
    assert!(faults.is_empty(), "{} of {} cases differ:\n\n{}\n", faults.len(), cases.len(), faults.join("\n\n"));
}

/// A set, as the value of a fact.
pub fn sorted(items: impl IntoIterator<Item = impl ToString>) -> String {
    let items: std::collections::BTreeSet<String> = items.into_iter().map(|item| item.to_string()).collect();
    in_order(items)
}

pub fn in_order(items: impl IntoIterator<Item = impl ToString>) -> String {
    let mut seen = std::collections::HashSet::new();
    items
        .into_iter()
        .map(|item| item.to_string())
        .filter(|item| seen.insert(item.clone()))
        .collect::<Vec<_>>()
        .join(" ")
}
