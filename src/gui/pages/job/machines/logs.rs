//! A JVM's log, at a moment or at a failed checkpoint.

use std::sync::Arc;

use eframe::egui::{Sense, Ui, vec2};
use futures_util::TryFutureExt;

use super::log_files::{confirm, is_large, list};
use super::log_marks::{Found, find};
use crate::flink::{Log, LogFile, Zone};
use crate::gui::kit::loader::Loader;
use crate::gui::kit::memo::Same;
use crate::gui::kit::theme::{self, Palette};
use crate::gui::kit::widgets::clipboard::copy_menu;
use crate::gui::kit::widgets::controls::{primary_button, progress_bar};
use crate::gui::kit::widgets::layout::{bar, caption, message, stale_line, take};
use crate::gui::kit::widgets::text::{Ink, announce, long_text};
use crate::gui::kit::widgets::text_view::TextView;
use crate::gui::kit::widgets::virtual_rows::VirtualRows;
use crate::gui::pages::job::attach_button::AttachButton;
use crate::gui::pages::job::own_frames::own_frames;
use crate::gui::pages::parts::links::link_row;
use crate::gui::state::{Env, Link};

use crate::model::{Bytes, Process, Text};
use crate::store::Progress;
use crate::watch::{self, Inspector, MAX_ATTACHED_LOG_BYTES};

#[derive(Default)]
pub struct LogsPane {
    files: Loader<(), Vec<LogFile>>,
    file_rows: VirtualRows,
    /// By name, to open once the files have been listed afresh. Empty is the current log.
    wanted: Option<String>,
    to_confirm: Option<LogFile>,
    log: Loader<String, Log>,
    download: Progress,
    followed: Option<Link>,
    found: Loader<(Same<Log>, Option<Link>), Found>,
    revealed: Option<Same<Found>>,
    text: TextView,
    attach: AttachButton<Log>,
    /// What the recording has kept of the log, in the place of a file.
    excerpt: Option<Arc<Text>>,
}

impl LogsPane {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        inspector: &Inspector,
        process: &Process,
        followed: Option<Link>,
        env: &mut Env<'_>,
    ) {
        self.files.poll();
        self.log.poll();
        if let Some(Link::Excerpt(at)) = followed {
            let nearest = inspector.job.logged_errors.iter().min_by_key(|error| error.at.0.abs_diff(at.0));
            self.excerpt = nearest.map(|error| Arc::new(Text::new(error.lines.as_bytes())));
            // The root cause is at the end of a long line.
            self.text.wraps = true;
        } else if let Some(followed) = followed {
            self.excerpt = None;
            // The log at hand will do if it reaches to then.
            let until = match &followed {
                Link::Log(_, time, _) => Some(*time.end()),
                Link::Failure(key) => inspector.job.checkpoint(*key).map(|checkpoint| checkpoint.ended_at()),
                _ => None,
            };
            if !self
                .log
                .value
                .as_ref()
                .and_then(|log| log.span())
                .zip(until)
                .is_some_and(|(span, until)| span.contains(&until))
            {
                (self.log, self.wanted) = (Loader::default(), Some(String::new()));
                self.files.cancel();
            }
            (self.followed, self.found) = (Some(followed), Loader::default());
        }
        if let Some(excerpt) = self.excerpt.clone() {
            return self.read_excerpt(ui, &excerpt, env);
        }
        if self.files.key().is_none() {
            self.files.start((), env.background, inspector.clone().log_files(process.clone()));
        }
        if let Some((files, name)) = self.files.value.clone().zip(self.wanted.take_if(|_| !self.files.is_pending())) {
            files
                .iter()
                .find(|file| if name.is_empty() { file.is_current_log() } else { file.name == name })
                .or(files.first())
                .into_iter()
                .for_each(|file| self.choose(file, inspector, process, env));
        }

        if let Some(file) = self.to_confirm.clone() {
            if let Some(is_agreed) = confirm(ui, &file, process) {
                self.to_confirm = None;
                is_agreed.then(|| self.fetch(file, inspector, process, env));
                ui.ctx().request_repaint();
            }
        } else if self.log.is_pending() {
            message(ui, "Downloading…", self.log.key().cloned().unwrap_or_default().as_str(), |ui| {
                progress_bar(ui, "Reading", self.download.share());
                ui.button("Cancel").clicked().then(|| self.log.cancel());
            });
        } else if let Some(log) = self.log.value.clone() {
            self.read(ui, &log, inspector, env);
        } else {
            self.list_files(ui, env);
        }
    }

    fn read_excerpt(&mut self, ui: &mut Ui, excerpt: &Arc<Text>, env: &Env<'_>) {
        self.text.set_text(excerpt, None, env.background);
        let left = |ui: &mut Ui, pane: &mut Self| {
            if ui.button("Files").on_hover_text("To the list of whole log files").clicked() {
                (pane.excerpt, pane.files, pane.log) = Default::default();
            }
            caption(ui, "The lines about this failure, as they were kept in the recording");
        };
        bar(ui, self, left, |ui, pane| pane.text.wrap_switch(ui));
        self.text.show(ui, &own_frames(&excerpt.lines(0..excerpt.line_count())));
    }

    fn choose(&mut self, file: &LogFile, inspector: &Inspector, process: &Process, env: &mut Env<'_>) {
        match inspector.client.is_some() && is_large(file) {
            true => self.to_confirm = Some(file.clone()),
            false => self.fetch(file.clone(), inspector, process, env),
        }
    }

    fn fetch(&mut self, file: LogFile, inspector: &Inspector, process: &Process, env: &mut Env<'_>) {
        self.download = Progress::default();
        let (name, log) = (file.name.clone(), inspector.clone().log(process.clone(), file, self.download.clone()));
        let explain = |error: watch::Error| match error.is_not_found() {
            true => format!("{error} A process that logs only to its console, as in many containers, has no file."),
            false => error.to_string(),
        };
        self.log.start(name, env.background, log.map_err(explain));
    }

    fn list_files(&mut self, ui: &mut Ui, env: &mut Env<'_>) {
        match (self.files.problem.clone().or(self.log.problem.clone()), self.files.value.clone()) {
            (Some(problem), _) => message(ui, "Cannot read the log", &problem, |ui| {
                if primary_button(ui, "List the files again").clicked() {
                    (self.files, self.log) = Default::default();
                }
            }),
            (None, Some(files)) if files.is_empty() => {
                message(
                    ui,
                    "No log was attached",
                    "A snapshot holds a log only if it was attached while the job was open live.",
                    |_| (),
                );
            }
            (None, Some(files)) if self.wanted.is_none() => {
                if let Some(file) = list(ui, &mut self.file_rows, &files, env) {
                    self.wanted = Some(file.name.clone());
                    self.files.cancel();
                    ui.ctx().request_repaint();
                }
            }
            _ => message(ui, "Listing the files…", "", |_| ()),
        }
    }

    fn read(&mut self, ui: &mut Ui, log: &Arc<Log>, inspector: &Inspector, env: &mut Env<'_>) {
        let (redactor, palette) = (inspector.redactor(), Palette::of(ui));
        if self.found.key().is_some_and(|(of, _)| *of != Same::new(log)) {
            self.found = Loader::default();
        }
        let found = self.found.follow((Same::new(log), self.followed.clone()), env.background, || {
            let (log, followed, job, clock, redactor) =
                (log.clone(), self.followed.clone(), inspector.job.clone(), env.clock.clone(), redactor.clone());
            move || Ok(find(&log, followed, &job, &clock, &redactor))
        });
        self.text.set_text(&log.text, Some(redactor), env.background);
        if let Some(found) = found.as_ref().filter(|found| self.revealed.replace(Same::new(found)) != self.revealed) {
            self.text.reveal(found.line);
        }

        let left = |ui: &mut Ui, pane: &mut Self| {
            if ui.button("Files").on_hover_text("Back to the list of files").clicked() {
                (pane.files, pane.log) = Default::default();
            }
            pane.text.search_controls(ui, "Search the log");
            let size = Bytes(log.text.offset_of(log.text.line_count()) as u64);
            caption(ui, format!("{} · {size} · {}", log.file.name, describe_zone(log.zone)));
        };
        bar(ui, self, left, |ui, pane| {
            let (line, limit) = (pane.text.top_line(), Bytes(MAX_ATTACHED_LOG_BYTES as u64));
            let remark = format!(
                "Secrets that Barrierscope recognises are removed. Of a larger log, the {limit} around these lines are kept."
            );
            pane.attach
                .show(ui, inspector, Same::new(log), &remark, env, |inspector| inspector.attach_log(log.clone(), line));
            if inspector.client.is_some() && ui.button("Reload").on_hover_text("Download it again").clicked() {
                pane.wanted = Some(log.file.name.clone());
                pane.files.cancel();
            }
            pane.text.wrap_switch(ui);
        });
        stale_line(ui, self.log.problem.as_deref());
        if let Some(found) = found.as_ref().filter(|found| !found.says.is_empty()) {
            let strip = take(ui, if found.links.is_empty() { 30.0 } else { 50.0 }).shrink2(vec2(0.0, 3.0));
            ui.painter().rect_filled(strip, 4.0, theme::tint(palette.warning));
            let (upper, lower) = strip.shrink2(vec2(8.0, 0.0)).split_top_bottom_at_y(strip.top() + 24.0);
            let painted = Ink::new(theme::strong(13.0), palette.text).left(ui.painter(), upper, &found.says);
            announce(ui, painted, "found", || found.says.clone());
            let response = ui
                .interact(painted, ui.make_persistent_id("copy"), Sense::CLICK)
                .on_hover_ui(|ui| long_text(ui, &found.says));
            copy_menu(&response, &[("text", Some(&found.says))]);
            let (mut links, reach) = (found.links.clone(), env.reach());
            links.retain(|(_, link)| reach.leads_somewhere(link));
            link_row(ui, lower.translate(vec2(0.0, -3.0)), links, env.commands);
        }
        self.text.show(ui, found.as_ref().map_or(&[], |found| &found.marked));
    }
}

fn describe_zone(zone: Zone) -> String {
    let name = |offset_ms: i64| match offset_ms / 60_000 {
        0 => "UTC".to_owned(),
        minutes => {
            format!("UTC{}{:02}:{:02}", if minutes < 0 { '−' } else { '+' }, minutes.abs() / 60, minutes.abs() % 60)
        }
    };
    match zone {
        Zone::Written => "its times name their zone".to_owned(),
        Zone::Measured(offset_ms) => format!("its times are in {}", name(offset_ms)),
        Zone::Assumed(offset_ms) => format!("its times are assumed to be in {}, without summer time", name(offset_ms)),
        Zone::Untimed => "no dates found".to_owned(),
    }
}
