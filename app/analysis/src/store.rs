//! Typed entries in the disk cache.

use cmedic_tree::Cache;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) fn encode(value: &impl Serialize) -> Vec<u8> {
    encode_into(value, Vec::new())
}

pub(crate) fn encode_into(value: &impl Serialize, buffer: Vec<u8>) -> Vec<u8> {
    postcard::to_extend(value, buffer).expect("cached types are made of sequences of known length")
}

pub fn digest(value: &impl Serialize) -> u128 {
    xxhash_rust::xxh3::xxh3_128(&encode(value))
}

pub fn get<T: DeserializeOwned>(cache: &Cache, key: &impl Serialize) -> Option<T> {
    postcard::from_bytes(&cache.get(&encode(key))?).ok()
}

pub fn put(cache: &Cache, key: &impl Serialize, value: &impl Serialize) {
    if cache.is_enabled() {
        cache.put(&encode(key), &encode(value));
    }
}
