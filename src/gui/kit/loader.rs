use std::sync::Arc;

use futures_util::TryFutureExt;

use super::background::{Background, Task};
use crate::watch::{self, blocking};

/// Figures of operators or subtasks that can be summed up within a frame.
const QUICK_ITEMS: usize = 12_000;

/// A value that is worked out or fetched in the background, for the inputs `K`.
/// The previous value stays until the next one has come, also when that fails.
pub struct Loader<K, V> {
    pub value: Option<Arc<V>>,
    pub problem: Option<String>,
    key: Option<K>,
    task: Option<Task<Result<V, String>>>,
}

impl<K, V> Default for Loader<K, V> {
    fn default() -> Self {
        Self { value: None, problem: None, key: None, task: None }
    }
}

impl<K: PartialEq, V: Send + 'static> Loader<K, V> {
    pub fn key(&self) -> Option<&K> {
        self.key.as_ref()
    }

    pub fn is_pending(&self) -> bool {
        self.task.is_some()
    }

    pub fn cancel(&mut self) {
        (self.key, self.task) = (None, None);
    }

    /// In the place of any work that is going on.
    pub fn start<E: ToString + 'static>(
        &mut self,
        key: K,
        background: &Background,
        work: impl Future<Output = Result<V, E>> + Send + 'static,
    ) {
        let task = background.ask(work.map_err(|error| error.to_string()));
        (self.key, self.task, self.problem) = (Some(key), Some(task), None);
    }

    /// Call on every frame, before reading the value.
    pub fn poll(&mut self) {
        match self.task.as_mut().and_then(Task::take_in_words) {
            None => {}
            Some(Ok(value)) => (self.task, self.value) = (None, Some(Arc::new(value))),
            Some(Err(problem)) => (self.task, self.problem) = (None, Some(problem)),
        }
    }

    /// As [`Self::follow`], but work on so few `items` that it fits in a frame is done at once, so that nothing flickers.
    pub fn follow_sized<F>(
        &mut self,
        key: K,
        items: usize,
        background: &Background,
        prepare: impl FnOnce() -> F,
    ) -> Option<Arc<V>>
    where
        F: FnOnce() -> V + Send + 'static,
    {
        if items <= QUICK_ITEMS && self.key.as_ref() != Some(&key) {
            (self.key, self.task, self.value) = (Some(key), None, Some(Arc::new(prepare()())));
            return self.value.clone();
        }
        self.follow(key, background, || {
            let work = prepare();
            move || Ok(work())
        })
    }

    /// Keeps the value current for `key`. `prepare` gives work that may block, and is called only when that is due.
    pub fn follow<F>(&mut self, key: K, background: &Background, prepare: impl FnOnce() -> F) -> Option<Arc<V>>
    where
        F: FnOnce() -> Result<V, watch::Error> + Send + 'static,
    {
        self.poll();
        if !self.is_pending() && self.key.as_ref() != Some(&key) {
            self.start(key, background, blocking(prepare()));
        }
        self.value.clone()
    }
}
