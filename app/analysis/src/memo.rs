//! Values that are worked out once and found again by their type.

use std::any::{Any, TypeId};
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::error::Error;

#[derive(Default)]
pub struct Memo(Mutex<FxHashMap<TypeId, Arc<dyn Any + Send + Sync>>>);

impl Memo {
    pub fn clear(&self) {
        self.0.lock().clear();
    }

    /// The value of type `T`, made on first use.
    ///
    /// No lock is held while `make` runs, so it may use rayon. Threads that ask at once each make the value, so ask
    /// for a costly one before going parallel.
    pub fn get<T: Any + Send + Sync>(&self, make: impl FnOnce() -> Result<T, Error>) -> Result<Arc<T>, Error> {
        let known = self.0.lock().get(&TypeId::of::<T>()).cloned();
        if let Some(value) = known.and_then(|value| value.downcast().ok()) {
            return Ok(value);
        }
        let value = Arc::new(make()?);
        self.0.lock().insert(TypeId::of::<T>(), value.clone());
        Ok(value)
    }
}
