use std::sync::Arc;

/// Keeps a derived value until its inputs change, so that a frame only paints.
pub struct Memo<K, V>(Option<(K, V)>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(None)
    }
}

impl<K: PartialEq, V> Memo<K, V> {
    pub fn get(&mut self, key: K, derive: impl FnOnce() -> V) -> &V {
        self.0.take_if(|(known, _)| *known != key);
        &self.0.get_or_insert_with(|| (key, derive())).1
    }
}

/// Equal only to the same allocation. Shared data is immutable, so that is enough, and it is free.
pub struct Same<T>(Arc<T>);

impl<T> Same<T> {
    pub fn new(shared: &Arc<T>) -> Self {
        Self(shared.clone())
    }
}

impl<T> PartialEq for Same<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}
