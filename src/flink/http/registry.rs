use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};

/// Hands everyone who asks under one key the same value, for as long as any of them holds it.
pub struct Registry<T>(Mutex<BTreeMap<String, Weak<T>>>);

impl<T> Registry<T> {
    pub const fn new() -> Self {
        Self(Mutex::new(BTreeMap::new()))
    }

    pub fn share(&self, key: &str, make: impl FnOnce() -> T) -> Arc<T> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        known.retain(|_, value| value.strong_count() > 0);
        let value = known.get(key).and_then(Weak::upgrade).unwrap_or_else(|| Arc::new(make()));
        known.insert(key.to_owned(), Arc::downgrade(&value));
        value
    }
}
