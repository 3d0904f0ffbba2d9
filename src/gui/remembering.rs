//! Remembers how the window was left, and brings that back.

use clap::ValueEnum;
use eframe::egui::Context;

use super::app::{App, Page};
use super::command::Destination;
use super::session::SessionKey;
use crate::store::Layout;

/// So that dragging an edge does not write the settings for every frame.
const SECONDS_BETWEEN_WRITES: f64 = 1.0;

impl App {
    /// Jobs on different clusters can have the same id.
    fn name_of(&self, key: &SessionKey) -> String {
        match key {
            SessionKey::Live { connection, job_id } => {
                let saved = self.connections.get(*connection).and_then(|connection| connection.saved.as_ref());
                format!("{job_id} on {}", saved.map_or("", |saved| &saved.name))
            }
            SessionKey::File(path) => path.display().to_string(),
            SessionKey::Demo(_) => String::new(),
        }
    }

    /// Says whether there was a job to show again.
    pub(super) fn restore_layout(&mut self) -> bool {
        let Layout { open_files, shown, .. } = self.settings.layout.clone();
        for path in open_files.iter().filter(|path| path.is_file()) {
            self.open_file(path, None, Destination::OwnPage);
        }
        let keys = || self.sessions.iter().map(|session| &session.key);
        self.page =
            keys().find(|key| self.name_of(key) == shown).or(keys().next()).cloned().map_or(Page::Welcome, Page::Job);
        self.page != Page::Welcome
    }

    pub(super) fn note_layout(&mut self, ctx: &Context) {
        let (viewport, now_s) = ctx.input(|input| (input.viewport().clone(), input.time));
        self.layout.is_maximized = viewport.maximized == Some(true);
        if !self.layout.is_maximized && viewport.minimized != Some(true) {
            let size = ctx.viewport_rect().size() * ctx.zoom_factor();
            self.layout.size_points = Some([size.x.round() as u16, size.y.round() as u16]);
        }
        self.layout.view = self.tab.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default();
        let opened = self.sessions.iter().filter(|session| session.progress.problem.is_none());
        // JSON cannot hold a name that is not Unicode.
        let files = opened.filter_map(|session| {
            if let SessionKey::File(path) = &session.key { Some(path.to_str()?.into()) } else { None }
        });
        self.layout.open_files = files.filter(|path| self.settings.recent_files.contains(path)).collect();
        if let Page::Job(key) = &self.page {
            self.layout.shown = self.name_of(key);
        }
        if now_s >= self.layout_written_at_s + SECONDS_BETWEEN_WRITES && self.write_layout() {
            self.layout_written_at_s = now_s;
        }
    }

    /// Says whether it had changed.
    pub(super) fn write_layout(&mut self) -> bool {
        let has_changed = self.layout != self.settings.layout;
        if has_changed {
            let layout = self.layout.clone();
            self.settings.layout = layout.clone();
            self.settings_writer.write_if_possible(move |settings| settings.layout = layout);
        }
        has_changed
    }
}

impl Drop for App {
    fn drop(&mut self) {
        self.write_layout();
        self.write_watched_jobs();
    }
}
