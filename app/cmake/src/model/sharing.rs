//! Keeps equal texts and lists shared through serialisation. A model repeats its paths, flags and names so often that writing
//! each once makes it several times smaller, on disk and when it has been read back.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Link, Model, Text};

/// The texts of the model that is being written or read, numbered in the order in which they first appear.
#[derive(Default)]
struct Table {
    by_address: FxHashMap<usize, u32>,
    by_number: Vec<Text>,
    /// The latest list of dependencies, which the next target may share.
    dependencies: Arc<[Link]>,
}

thread_local! {
    static TABLE: RefCell<Option<Table>> = const { RefCell::new(None) };
}

fn with_table<T>(table: Table, code: impl FnOnce() -> T) -> T {
    TABLE.set(Some(table));
    let result = code();
    TABLE.set(None);
    result
}

impl Serialize for Model {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let by_address = FxHashMap::with_capacity_and_hasher(self.targets.len() * 12, FxBuildHasher);
        with_table(Table { by_address, ..Table::default() }, || Self::serialize(self, serializer))
    }
}

impl<'de> Deserialize<'de> for Model {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        with_table(Table::default(), || Self::deserialize(deserializer))
    }
}

/// A text, or a collection that holds some, for `#[serde(with = "Texts")]`.
pub(super) trait Texts: Sized {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error>;
    fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error>;
}

#[derive(Serialize, Deserialize)]
enum Entry<'a> {
    New(&'a str),
    Seen(u32),
}

impl Texts for Text {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let seen = TABLE.with_borrow_mut(|table| {
            let numbers = &mut table.as_mut()?.by_address;
            let next = numbers.len() as u32;
            Some(*numbers.entry(self.as_ptr().addr()).or_insert(next)).filter(|&number| number != next)
        });
        seen.map_or(Entry::New(self), Entry::Seen).serialize(serializer)
    }

    fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let entry = Entry::deserialize(deserializer)?;
        let text = TABLE.with_borrow_mut(|table| match entry {
            Entry::Seen(number) => table.as_ref()?.by_number.get(number as usize).cloned(),
            Entry::New(text) => {
                let text = Text::from(text);
                table.iter_mut().for_each(|table| table.by_number.push(text.clone()));
                Some(text)
            }
        });
        text.ok_or_else(|| D::Error::custom("a text is used before it is given"))
    }
}

#[derive(Serialize)]
struct Lent<'a, T: Texts>(#[serde(serialize_with = "T::serialize")] &'a T);

#[derive(Deserialize)]
struct Owned<T: Texts>(#[serde(deserialize_with = "T::deserialize")] T);

impl<T: Texts> Texts for Vec<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter().map(Lent))
    }

    fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let items: Vec<Owned<T>> = Deserialize::deserialize(deserializer)?;
        Ok(items.into_iter().map(|item| item.0).collect())
    }
}

impl Texts for BTreeMap<Text, Text> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter().map(|(key, value)| (Lent(key), Lent(value))))
    }

    fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let pairs: Vec<(Owned<Text>, Owned<Text>)> = Deserialize::deserialize(deserializer)?;
        Ok(pairs.into_iter().map(|(key, value)| (key.0, value.0)).collect())
    }
}

/// A list that the previous target with any has too is written as `None`.
impl Texts for Arc<[Link]> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let is_repeated = remember(self).is_some_and(|latest| Arc::ptr_eq(&latest, self));
        (!is_repeated).then_some(&**self).serialize(serializer)
    }

    fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let given: Option<Self> = Deserialize::deserialize(deserializer)?;
        let latest = || TABLE.with_borrow(|table| Some(table.as_ref()?.dependencies.clone()));
        let links = given.inspect(|links| _ = remember(links)).or_else(latest);
        links.ok_or_else(|| D::Error::custom("a list is used before it is given"))
    }
}

/// Gives back the list that was the latest.
fn remember(links: &Arc<[Link]>) -> Option<Arc<[Link]>> {
    TABLE.with_borrow_mut(|table| {
        let table = table.as_mut().filter(|_| !links.is_empty())?;
        Some(std::mem::replace(&mut table.dependencies, links.clone()))
    })
}
