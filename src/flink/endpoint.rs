use crate::model::OperatorId;

pub(super) const INPUT_RATE: &str = "numRecordsInPerSecond";

/// A REST resource that we read. All but the first three belong to a job.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Endpoint {
    Server,
    Jobs,
    ClusterOptions,
    /// The same as `ClusterOptions`, as an archive holds it.
    ArchivedClusterOptions,
    Job,
    JobOptions,
    Exceptions,
    CheckpointConfig,
    Checkpoints,
    Operator(OperatorId),
    Attempt {
        operator: OperatorId,
        subtask: u32,
        attempt: u32,
    },
    Backpressure(OperatorId),
    InputRates(OperatorId),
    Checkpoint(i64),
    Subtasks {
        checkpoint: i64,
        operator: OperatorId,
    },
}

impl Endpoint {
    pub fn path(&self, job: &str) -> String {
        match self {
            Self::Server => "/config".to_owned(),
            Self::Jobs => "/jobs/overview".to_owned(),
            Self::ClusterOptions => "/jobmanager/config".to_owned(),
            Self::ArchivedClusterOptions => format!("/jobs/{job}/jobmanager/config"),
            Self::Job => format!("/jobs/{job}"),
            Self::JobOptions => format!("/jobs/{job}/config"),
            Self::Exceptions => format!("/jobs/{job}/exceptions"),
            Self::CheckpointConfig => format!("/jobs/{job}/checkpoints/config"),
            Self::Checkpoints => format!("/jobs/{job}/checkpoints"),
            Self::Operator(operator) => format!("/jobs/{job}/vertices/{operator}"),
            Self::Attempt { operator, subtask, attempt } => {
                format!("/jobs/{job}/vertices/{operator}/subtasks/{subtask}/attempts/{attempt}")
            }
            Self::Backpressure(operator) => format!("/jobs/{job}/vertices/{operator}/backpressure"),
            Self::InputRates(operator) => format!("/jobs/{job}/vertices/{operator}/subtasks/metrics?get={INPUT_RATE}"),
            Self::Checkpoint(id) => format!("/jobs/{job}/checkpoints/details/{id}"),
            Self::Subtasks { checkpoint, operator } => {
                format!("/jobs/{job}/checkpoints/details/{checkpoint}/subtasks/{operator}")
            }
        }
    }

    /// `None` for a path that we keep but do not read.
    pub fn parse(path: &str) -> Option<Self> {
        let segments: Vec<&str> = path.strip_prefix('/')?.split('/').collect();
        Some(match segments[..] {
            ["config"] => Self::Server,
            ["jobs", "overview"] => Self::Jobs,
            ["jobmanager", "config"] => Self::ClusterOptions,
            ["jobs", _, "jobmanager", "config"] => Self::ArchivedClusterOptions,
            ["jobs", _] => Self::Job,
            ["jobs", _, "config"] => Self::JobOptions,
            ["jobs", _, "exceptions"] => Self::Exceptions,
            ["jobs", _, "checkpoints", "config"] => Self::CheckpointConfig,
            ["jobs", _, "checkpoints"] => Self::Checkpoints,
            ["jobs", _, "vertices", operator] => Self::Operator(operator.into()),
            ["jobs", _, "vertices", operator, "subtasks", subtask, "attempts", attempt] => Self::Attempt {
                operator: operator.into(),
                subtask: subtask.parse().ok()?,
                attempt: attempt.parse().ok()?,
            },
            ["jobs", _, "vertices", operator, "backpressure"] => Self::Backpressure(operator.into()),
            ["jobs", _, "vertices", operator, "subtasks", query]
                if query.starts_with("metrics?") && query.contains(INPUT_RATE) =>
            {
                Self::InputRates(operator.into())
            }
            ["jobs", _, "checkpoints", "details", id] => Self::Checkpoint(id.parse().ok()?),
            ["jobs", _, "checkpoints", "details", id, "subtasks", operator] => {
                Self::Subtasks { checkpoint: id.parse().ok()?, operator: operator.into() }
            }
            _ => return None,
        })
    }

    /// The job that a path belongs to, if any.
    pub fn job_of(path: &str) -> Option<&str> {
        path.strip_prefix("/jobs/")?.split('/').next().filter(|&id| id != "overview")
    }

    /// Asked for again and again, and each answer makes the one before it history.
    pub fn is_sampled(&self) -> bool {
        matches!(self, Self::Checkpoints | Self::Exceptions | Self::Backpressure(_) | Self::InputRates(_))
    }

    pub fn checkpoint_id(&self) -> Option<i64> {
        match self {
            Self::Checkpoint(id) | Self::Subtasks { checkpoint: id, .. } => Some(*id),
            _ => None,
        }
    }
}
