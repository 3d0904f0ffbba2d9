/// How far what is on screen has loaded. Ordered so that the maximum describes several parts.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Readiness {
    Ready,
    Loading,
    Failed(String),
}

impl Readiness {
    pub fn of_task(is_pending: bool, problem: Option<&String>) -> Self {
        if is_pending { Self::Loading } else { problem.cloned().map_or(Self::Ready, Self::Failed) }
    }
}
