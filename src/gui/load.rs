use std::sync::Arc;

use super::background::Pending;
use super::views::Env;
use crate::watch;

/// Figures of operators or subtasks that can be summed up within a frame.
const QUICK_ITEMS: usize = 12_000;

/// A value that is worked out or fetched in the background, for the inputs `K`.
/// The previous value stays until the next one has come, also when that fails.
pub struct Load<K, V> {
    pub value: Option<Arc<V>>,
    pub problem: Option<String>,
    key: Option<K>,
    task: Option<Pending<Result<V, watch::Error>>>,
}

impl<K, V> Default for Load<K, V> {
    fn default() -> Self {
        Self { value: None, problem: None, key: None, task: None }
    }
}

impl<K: PartialEq, V: Send + 'static> Load<K, V> {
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
    pub fn start(
        &mut self,
        key: K,
        env: &mut Env<'_>,
        work: impl Future<Output = Result<V, watch::Error>> + Send + 'static,
    ) {
        self.wait_for(key, env.background.fetch(work), env);
    }

    fn wait_for(&mut self, key: K, task: Pending<Result<V, watch::Error>>, env: &mut Env<'_>) {
        (self.key, self.task, self.problem) = (Some(key), Some(task), None);
        env.is_loading = true;
    }

    /// Call on every frame, before reading the value.
    pub fn poll(&mut self, env: &mut Env<'_>) {
        match self.task.as_mut().map(Pending::take) {
            None => {}
            Some(None) => env.is_loading = true,
            Some(Some(Ok(value))) => (self.task, self.value) = (None, Some(Arc::new(value))),
            Some(Some(Err(problem))) => (self.task, self.problem) = (None, Some(problem)),
        }
    }

    /// The same, but work on so few `items` that it fits in a frame is done at once, so that nothing flickers.
    pub fn follow_sized<F>(
        &mut self,
        key: K,
        items: usize,
        env: &mut Env<'_>,
        prepare: impl FnOnce() -> F,
    ) -> Option<Arc<V>>
    where
        F: FnOnce() -> V + Send + 'static,
    {
        if items <= QUICK_ITEMS && self.key.as_ref() != Some(&key) {
            (self.key, self.task, self.value) = (Some(key), None, Some(Arc::new(prepare()())));
            return self.value.clone();
        }
        self.follow(key, env, || {
            let work = prepare();
            move || Ok(work())
        })
    }

    /// Keeps the value current for `key`. `prepare` gives work that may block, and is called only when that is due.
    pub fn follow<F>(&mut self, key: K, env: &mut Env<'_>, prepare: impl FnOnce() -> F) -> Option<Arc<V>>
    where
        F: FnOnce() -> Result<V, watch::Error> + Send + 'static,
    {
        self.poll(env);
        if !self.is_pending() && self.key.as_ref() != Some(&key) {
            self.wait_for(key, env.background.compute(prepare()), env);
        }
        self.value.clone()
    }
}
