//! Opens what was named at launch, and the jobs that wait for their cluster to list them.

use super::app::{App, Page};
use super::command::Destination;
use super::connections::Connection;
use super::launch::Opening;
use super::session::SessionKey;
use super::views::notice::Notice;
use crate::flink::Target;
use crate::watch::{self, Source, choose_job};

impl App {
    pub(super) fn open_at_launch(&mut self, opening: Opening, wanted_job: Option<String>, is_screenshot: bool) {
        let sources: Vec<(&Source, Destination)> = match &opening {
            Opening::Nothing | Opening::Demo => Vec::new(),
            Opening::Source(source) => vec![(source, Destination::OwnPage)],
            Opening::Comparison(sources) => sources.iter().zip([0, 1].map(Destination::CompareSide)).collect(),
        };
        for saved in std::mem::take(&mut self.settings.connections) {
            let as_given = sources.iter().find_map(|(source, _)| match source {
                Source::Cluster { saved_as: Some(name), target } if *name == saved.name => {
                    Some(Ok(Target::clone(target)))
                }
                _ => None,
            });
            // A picture of one source is no reason to start every other connection's tunnel.
            let is_wanted = !is_screenshot || matches!(opening, Opening::Nothing);
            match as_given.or_else(|| is_wanted.then(|| saved.target())) {
                None => {}
                Some(Ok(target)) => {
                    let connection = self.connections.add(&self.background, saved.name.clone(), target);
                    connection.saved = Some(saved.clone());
                    let id = connection.id;
                    self.resume_watching(id, &saved);
                }
                Some(Err(error)) => {
                    self.notice =
                        Some(Notice::problem(format!("The saved connection {} is unusable. {error}", saved.name)));
                }
            }
        }
        for (source, destination) in sources {
            self.open_source(source, wanted_job.clone(), destination);
        }
        let first_connection = self.connections.iter().next().map(|connection| connection.id);
        match opening {
            Opening::Demo => self.open_demo(),
            Opening::Nothing if wanted_job.is_some() || !self.restore_layout() => {
                first_connection
                    .into_iter()
                    .for_each(|id| self.await_job(id, wanted_job.clone(), Destination::OwnPage));
            }
            _ => {}
        }
    }

    fn open_source(&mut self, source: &Source, wanted_job: Option<String>, destination: Destination) {
        match source {
            Source::File(path) => self.open_file(path, wanted_job, destination),
            Source::Cluster { saved_as, target } => {
                let is_it = |c: &&Connection| {
                    saved_as
                        .as_ref()
                        .map_or_else(|| c.client.target() == **target, |name| c.saved.is_some() && c.name == *name)
                };
                let known = self.connections.iter().find(is_it).map(|connection| connection.id);
                let connection = known.unwrap_or_else(|| {
                    self.connections.add(&self.background, target.address.host().to_owned(), Target::clone(target)).id
                });
                self.await_job(connection, wanted_job.or(target.address.job_id.clone()), destination);
            }
        }
    }

    /// Opens the jobs whose clusters have now answered. A lone job needs no name.
    pub(super) fn open_awaited_jobs(&mut self) {
        for awaited in std::mem::take(&mut self.awaited) {
            let has_moved_on =
                awaited.destination == Destination::OwnPage && self.page != Page::Cluster(awaited.connection);
            let Some(connection) = self.connections.get(awaited.connection).filter(|_| !has_moved_on) else { continue };
            let cluster = connection.state.cluster.clone();
            match cluster.as_ref().map(|cluster| choose_job(&cluster.jobs, awaited.wanted.as_deref())) {
                None | Some(Err(watch::Error::NoJobs)) => self.awaited.push(awaited),
                Some(Err(_)) if awaited.is_on_its_way => self.awaited.push(awaited),
                Some(Ok(job)) => {
                    self.open(
                        SessionKey::Live { connection: awaited.connection, job_id: job.id.clone() },
                        awaited.destination,
                    );
                }
                // The cluster's page lists the choices.
                Some(Err(watch::Error::SeveralJobs(_))) if awaited.destination == Destination::OwnPage => {}
                Some(Err(error)) => {
                    let problem = match &error {
                        watch::Error::NoSuchJob { wanted, .. } => {
                            format!("{} has no job \"{wanted}\".", connection.name)
                        }
                        _ => format!("{} has several jobs.", connection.name),
                    };
                    self.notice = Some(Notice::problem(format!("{problem} Choose one from its list.")));
                    self.launch_problem = Some(error.to_string());
                }
            }
        }
    }
}
