//! From what the user typed to one job's recording.

use std::net::IpAddr;
use std::path::{Path, PathBuf};

use super::Error;
use crate::flink::{Address, Target};
use crate::model::JobListing;
use crate::store::{Archive, OpenedFile, Progress, Recording, SNAPSHOT_EXTENSION, Settings, open_file, typed_path};

/// Flink shows this many characters of a job id where space is short.
const MIN_ID_PREFIX: usize = 6;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    Cluster { saved_as: Option<String>, target: Box<Target> },
    File(PathBuf),
}

impl Source {
    /// An existing file wins over a saved connection's name, and that over a host.
    pub fn parse(text: &str, settings: &Settings) -> Result<Self, Error> {
        let path = if Path::new(text).exists() { PathBuf::from(text) } else { typed_path(text) };
        if path.exists() && !path.is_dir() {
            Ok(Self::File(path))
        } else if let Some(saved) = settings.connection(text.trim()) {
            Ok(Self::Cluster { saved_as: Some(saved.name.clone()), target: Box::new(saved.target()?) })
        } else if !path.exists() && looks_like_a_url(&path.to_string_lossy()) {
            Ok(Self::Cluster { saved_as: None, target: Box::new(text.parse::<Address>()?.into()) })
        } else if path.exists() || path.extension().is_some() || path.components().count() > 1 {
            Ok(Self::File(path))
        } else {
            Err(Error::UnknownSource(text.to_owned()))
        }
    }
}

/// A mistyped file name should not be looked up as a host.
fn looks_like_a_url(text: &str) -> bool {
    let authority = text.split(['/', '#', '?']).next().unwrap_or_default();
    let (before_last_dot, ending) = authority.rsplit_once('.').unwrap_or_default();
    let is_domain = !before_last_dot.trim_matches('.').is_empty()
        && ending.chars().all(|c| c.is_ascii_alphabetic())
        && ![SNAPSHOT_EXTENSION, "json", "gz", "archive"].contains(&ending);
    let has_port = authority.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u32>().is_ok());
    let has_password = text.split_once('@').is_some_and(|(before, _)| before.contains(':'));
    text.contains("://")
        || has_password
        || has_port
        || is_domain
        || authority == "localhost"
        || authority.parse::<IpAddr>().is_ok()
}

pub fn open_recording(path: &Path, wanted_job: Option<&str>, progress: &Progress) -> Result<Recording, Error> {
    match open_file(path, progress)? {
        OpenedFile::Archive(archive) => open_archive(archive, wanted_job, progress),
        OpenedFile::Snapshot(recording) => {
            // A recording that has followed its job answers to each of its ids.
            if !recording.job().runs.iter().any(|run| Some(run.id.as_str()) == wanted_job) {
                choose_job(recording.run().map(|run| run.details.listing()).as_slice(), wanted_job)?;
            }
            Ok(*recording)
        }
    }
}

fn open_archive(archive: Archive, wanted_job: Option<&str>, progress: &Progress) -> Result<Recording, Error> {
    let job_id = choose_job(&archive.jobs()?, wanted_job)?.id.clone();
    Ok(archive.import(&job_id, progress)?)
}

/// By id, name or the start of an id. Of several jobs with one name, the only one that has not ended.
pub fn choose_job<'a>(jobs: &'a [JobListing], wanted: Option<&str>) -> Result<&'a JobListing, Error> {
    let Some(wanted) = wanted.map(str::trim).filter(|_| !jobs.is_empty()) else {
        return match jobs {
            [] => Err(Error::NoJobs),
            [only] => Ok(only),
            // A session cluster still lists the job's earlier submissions.
            [first, ..] if jobs.iter().all(|job| job.name == first.name) => choose_job(jobs, Some(&first.name)),
            _ => Err(Error::SeveralJobs(jobs.to_vec())),
        };
    };
    let id = wanted.to_ascii_lowercase();
    let tests: [&dyn Fn(&JobListing) -> bool; 4] =
        [&|job| job.id == id, &|job| job.name == wanted && !job.state.has_ended(), &|job| job.name == wanted, &|job| {
            id.len() >= MIN_ID_PREFIX && job.id.starts_with(&id)
        }];
    for test in tests {
        match jobs.iter().filter(|job| test(job)).collect::<Vec<&JobListing>>()[..] {
            [] => {}
            [only] => return Ok(only),
            ref several => return Err(Error::SeveralJobs(several.iter().copied().cloned().collect())),
        }
    }
    Err(Error::NoSuchJob { wanted: wanted.to_owned(), jobs: jobs.to_vec() })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::flink::decode::JobDetails;
    use crate::model::JobState;

    #[test]
    fn earlier_submissions_of_the_only_job_need_no_choice_and_another_job_does() {
        let job = |name: &str, state: &str| JobListing {
            name: name.into(),
            state: JobState(state.into()),
            ..JobDetails::default().listing()
        };
        let jobs = [job("orders", "CANCELED"), job("orders", "RUNNING"), job("payments", "FAILED")];
        assert!(choose_job(&jobs[..2], None).is_ok_and(|chosen| chosen.state.is_running()));
        assert!(choose_job(&jobs, None).is_err());
    }
}
