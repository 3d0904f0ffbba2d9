//! Follows links, and goes back and forward.

use super::app::{App, Page};
use super::command::Tab;
use super::sight::{Focus, Sight};
use super::views::notice::Notice;
use crate::analysis::dump_pause::has_subtask_flame_graphs;

const MAX_STEPS_BACK: usize = 100;

#[derive(Clone, PartialEq)]
struct Location {
    page: Page,
    tab: Tab,
    focus: Option<Focus>,
}

#[derive(Default)]
pub struct Trail {
    behind: Vec<Location>,
    here: Option<Location>,
    ahead: Vec<Location>,
}

impl Trail {
    /// Back, and forward.
    pub fn can_go(&self) -> [bool; 2] {
        [!self.behind.is_empty(), !self.ahead.is_empty()]
    }
}

impl App {
    pub(super) fn show_sight(&mut self, sight: Sight) {
        if self.page == Page::Compare {
            let has_it =
                |key: &&_| self.session(key).and_then(|session| session.job()).is_some_and(|job| sight.is_in(job));
            self.page =
                self.compare_view.keys().into_iter().flatten().rfind(has_it).cloned().map_or(Page::Compare, Page::Job);
        }
        let Some((job, session)) = self.shown_session().and_then(|session| Some((session.job()?.clone(), session)))
        else {
            return;
        };
        let sight = match sight {
            Sight::Stack(id, index) if session.key.is_live() && has_subtask_flame_graphs(&job) => {
                Sight::Flame(id, Some(index))
            }
            Sight::Stack(id, index) => Sight::Thread(id, index),
            other => other,
        };
        match session.focus.turn_to(&sight, &job) {
            Some(tab) => {
                session.view.errand = Some(sight);
                self.tab = tab;
            }
            None => {
                self.notice =
                    Some(Notice::problem("It is not known on which TaskManager that subtask runs.".to_owned()))
            }
        }
    }

    /// Call after each frame's commands. Whatever moved the user, that is a step.
    pub(super) fn note_location(&mut self) {
        let focus = self.shown_session().map(|session| session.focus.clone());
        let here = Location { page: self.page.clone(), tab: self.tab, focus };
        // A cluster's page that is only waiting to open a job was never the user's choice.
        if self.trail.here.as_ref() != Some(&here) && (self.awaited.is_empty() || self.trail.here.is_some()) {
            let trail = &mut self.trail;
            trail.behind.extend(trail.here.replace(here));
            trail.behind.drain(..trail.behind.len().saturating_sub(MAX_STEPS_BACK));
            trail.ahead.clear();
        }
    }

    pub(super) fn go(&mut self, is_forward: bool) {
        while let Some(location) = if is_forward { self.trail.ahead.pop() } else { self.trail.behind.pop() } {
            let is_gone = match &location.page {
                Page::Job(key) => self.session(key).is_none(),
                Page::Cluster(id) => self.connections.get(*id).is_none(),
                Page::Welcome | Page::Compare => false,
            };
            if !is_gone {
                let left = self.trail.here.replace(location.clone());
                if is_forward { &mut self.trail.behind } else { &mut self.trail.ahead }.extend(left);
                (self.page, self.tab) = (location.page, location.tab);
                return self
                    .shown_session()
                    .into_iter()
                    .zip(location.focus)
                    .for_each(|(session, focus)| session.focus = focus);
            }
        }
    }
}
