//! CMake's policies, each of which chooses between an old and a new behaviour.

use std::cmp::Ordering;

use crate::text::number::compare_versions;

/// The release of CMake that is modelled.
pub const VERSION: &str = "4.2.0";

/// The highest policy that each release introduced.
const RELEASES: &[(&str, u8)] = &[
    ("2.6.0", 7),
    ("2.6.1", 8),
    ("2.6.2", 9),
    ("2.6.3", 11),
    ("2.8.0", 14),
    ("2.8.1", 15),
    ("2.8.3", 16),
    ("2.8.4", 17),
    ("2.8.9", 18),
    ("2.8.11", 20),
    ("2.8.12", 23),
    ("3.0", 50),
    ("3.1", 54),
    ("3.2", 56),
    ("3.3", 63),
    ("3.4", 65),
    ("3.7", 66),
    ("3.8", 67),
    ("3.9", 69),
    ("3.10", 71),
    ("3.11", 72),
    ("3.12", 75),
    ("3.13", 81),
    ("3.14", 88),
    ("3.15", 94),
    ("3.16", 97),
    ("3.17", 102),
    ("3.18", 108),
    ("3.19", 114),
    ("3.20", 120),
    ("3.21", 126),
    ("3.22", 128),
    ("3.23", 129),
    ("3.24", 139),
    ("3.25", 142),
    ("3.26", 143),
    ("3.27", 151),
    ("3.28", 155),
    ("3.29", 161),
    ("3.30", 170),
    ("3.31", 180),
    ("4.0", 185),
    ("4.1", 197),
    ("4.2", LAST),
];
const LAST: u8 = 204;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Policy(u8);

impl Policy {
    pub const LISTS_KEEP_EMPTY_ELEMENTS: Self = Self(7);
    pub const CONDITIONS_KNOW_CONSTANTS: Self = Self(12);
    pub const ONE_LINK_SIGNATURE: Self = Self(23);
    pub const TARGET_NAMES_ARE_CHECKED: Self = Self(37);
    pub const PROPERTY_OF_MISSING_TARGET_IS_ERROR: Self = Self(45);
    pub const PROJECT_CLEARS_VERSION: Self = Self(48);
    pub const QUOTED_IS_LITERAL: Self = Self(54);
    pub const TARGET_SOURCES_ARE_ABSOLUTE: Self = Self(76);
    pub const OPTION_HONOURS_VARIABLE: Self = Self(77);
    pub const LINK_FROM_ANY_DIRECTORY: Self = Self(79);
    pub const IN_LIST_SEES_EMPTY_ITEMS: Self = Self(85);
    pub const PROJECT_KEEPS_LEADING_ZEROS: Self = Self(96);
    pub const LINK_OPTIONS_PASS_PRIVATE_LINKS: Self = Self(99);
    pub const ALIAS_NEEDS_FREE_NAME: Self = Self(107);
    pub const SOURCE_EXTENSIONS_ARE_EXPLICIT: Self = Self(115);
    pub const INDICES_ARE_CHECKED: Self = Self(121);
    pub const LOOP_VARIABLE_IS_LOCAL: Self = Self(124);
    pub const CACHE_KEEPS_VARIABLE: Self = Self(126);
    pub const WHILE_REPORTS_ERRORS: Self = Self(130);
    pub const PATH_EQUAL: Self = Self(139);
    pub const RETURN_CHECKS_ARGUMENTS: Self = Self(140);
    pub const FILE_STRINGS_STORES_MATCHES: Self = Self(159);
    pub const EMPTY_SINGLE_VALUE_IS_DEFINED: Self = Self(174);
    pub const PROJECT_SETS_NORMAL_VARIABLES: Self = Self(180);
    pub const ANCHOR_MATCHES_ONCE: Self = Self(186);
    pub const DIRECTORY_HAS_NO_PARENT_FILE: Self = Self(198);

    /// The policy called `CMPnnnn`, if the modelled release has it.
    pub fn parse(name: &[u8]) -> Option<Self> {
        let digits = name.strip_prefix(b"CMP").filter(|rest| rest.len() == 4 && rest.iter().all(u8::is_ascii_digit))?;
        std::str::from_utf8(digits).ok()?.parse().ok().filter(|&number| number <= LAST).map(Self)
    }

    pub fn name(self) -> String {
        format!("CMP{:04}", self.0)
    }
}

/// Which policies are set, and which of those to their new behaviour.
#[derive(Clone, Copy, Default)]
pub struct Policies {
    set: [u64; 4],
    new: [u64; 4],
}

impl Policies {
    /// Every policy up to `version` is new. A later one is what `default` says.
    pub fn of_version(version: &[u8], mut default: impl FnMut(Policy) -> Option<bool>) -> Self {
        let known = RELEASES
            .iter()
            .take_while(|(release, _)| compare_versions(release.as_bytes(), version) != Ordering::Greater);
        let last_new = known.last().map(|release| release.1);
        let mut policies = Self::default();
        for policy in (0..=LAST).map(Policy) {
            if let Some(new) = if Some(policy.0) <= last_new { Some(true) } else { default(policy) } {
                policies.set(policy, new);
            }
        }
        policies
    }

    fn set(&mut self, policy: Policy, new: bool) {
        let (word, bit) = (usize::from(policy.0 / 64), policy.0 % 64);
        self.set[word] |= 1 << bit;
        self.new[word] = self.new[word] & !(1 << bit) | u64::from(new) << bit;
    }

    /// `None` if the policy is not set, which behaves as old.
    pub fn get(&self, policy: Policy) -> Option<bool> {
        (self.set[usize::from(policy.0 / 64)] >> (policy.0 % 64) & 1 == 1).then(|| self.is_new(policy))
    }

    #[inline]
    pub fn is_new(&self, policy: Policy) -> bool {
        self.new[usize::from(policy.0 / 64)] >> (policy.0 % 64) & 1 == 1
    }
}

#[derive(Default)]
pub struct PolicyStack {
    pub current: Policies,
    /// The entries below, each with whether a change to the entry above reaches it, as a function's does its caller.
    below: Vec<(Policies, bool)>,
}

impl PolicyStack {
    pub fn depth(&self) -> usize {
        self.below.len()
    }

    /// Those of the entry below, which in a function are its caller's.
    pub fn outer(&self) -> Policies {
        self.below.last().map_or(self.current, |below| below.0)
    }

    pub fn push(&mut self) {
        crate::limits::hold(size_of::<Policies>());
        self.below.push((self.current, false));
    }

    pub fn push_for_call(&mut self, recorded: Policies) {
        crate::limits::hold(size_of::<Policies>());
        self.below.push((std::mem::replace(&mut self.current, recorded), true));
    }

    pub fn truncate(&mut self, depth: usize) {
        if let Some((policies, _)) = self.below.get(depth) {
            crate::limits::release((self.below.len() - depth) * size_of::<Policies>());
            self.current = *policies;
            self.below.truncate(depth);
        }
    }

    /// Undoes a `cmake_policy(PUSH)`, if there is one to undo.
    pub fn pop(&mut self) -> bool {
        let pushed = self.below.last().is_some_and(|(_, reached)| !reached);
        if pushed {
            self.truncate(self.below.len() - 1);
        }
        pushed
    }

    pub fn set(&mut self, policy: Policy, new: bool) {
        self.change(|policies| policies.set(policy, new));
    }

    pub fn change(&mut self, change: impl Fn(&mut Policies)) {
        change(&mut self.current);
        self.below.iter_mut().rev().take_while(|(_, reached)| *reached).for_each(|(policies, _)| change(policies));
    }
}
