//! Connections with their jobs, snapshots, and preferences.

use eframe::egui::{Align, Button, Frame, Layout, Panel, Rect, Response, RichText, ScrollArea, Ui, UiBuilder, vec2};
use std::path::{Path, PathBuf};

use super::Env;
use super::action_menu::action_menu;
use super::sidebar_item::{ITEM_HEIGHT, Item, hint, section};
use crate::analysis::diagnosis::Verdict;
use crate::gui::app::Page;
use crate::gui::command::{Action, Command, Destination};
use crate::gui::connections::{Connection, Connections};
use crate::gui::demo::{BEFORE_AND_AFTER, DEMOS};
use crate::gui::session::{Session, SessionKey};
use crate::gui::theme::{self, Palette};
use crate::gui::widgets::controls::{action_button, choice, menu_items};
use crate::gui::widgets::layout::take;

use crate::gui::widgets::text::Ink;
use crate::model::{Bytes, CheckpointStatus, JobState, Timestamp, counted, thousands};
use crate::store::{Settings, ThemeChoice};
use crate::watch::RecordingFolderState;

/// The cluster's own page lists the rest.
const MAX_UNWATCHED_JOBS: usize = 6;

pub struct Sidebar<'a> {
    pub page: &'a Page,
    pub connections: &'a Connections,
    pub sessions: &'a [Session],
    pub settings: &'a Settings,
    pub recordings: Option<&'a RecordingFolderState>,
    pub compared: [Option<&'a SessionKey>; 2],
    /// Back, and forward.
    pub can_go: [bool; 2],
}

impl Sidebar<'_> {
    pub fn show(&self, ui: &mut Ui, env: &mut Env<'_>) {
        Panel::bottom("preferences")
            .frame(Frame::NONE)
            .show_separator_line(false)
            .show(ui, |ui| self.preferences(ui, env));
        ui.spacing_mut().item_spacing.y = 0.0;
        let logo = take(ui, 40.0).shrink2(vec2(8.0, 0.0));
        Ink::new(theme::strong(17.0), Palette::of(ui).text).left(ui.painter(), logo, "Barrierscope");
        self.navigation(ui, logo, env);
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            section(ui, "Connections", Some(Action::AddConnection), env);
            for connection in self.connections.iter() {
                self.connection(ui, connection, env);
            }
            if self.connections.iter().next().is_none() {
                hint(ui, "None yet. Add one with +.");
            }
            section(ui, "Snapshots", Some(Action::OpenFile), env);
            let mut files = stored_files(self.sessions, &self.settings.recent_files);
            let resting = self.recordings.map_or(&[][..], |contents| &contents.resting);
            files.retain(|key| {
                !resting.iter().any(|recorded| matches!(key, SessionKey::File(path) if *path == recorded.path))
            });
            files.iter().for_each(|key| self.stored(ui, key, env));
            if files.is_empty() {
                hint(ui, "None yet. Open one with +.");
            }
            if self.sessions.iter().any(|session| matches!(session.key, SessionKey::Demo(_))) {
                section(ui, "Demo", None, env);
                (0..DEMOS.len()).for_each(|n| self.stored(ui, &SessionKey::Demo(n), env));
                let pair = BEFORE_AND_AFTER.map(SessionKey::Demo);
                if Item::new("Before and after", "compare", false).show(ui).clicked() {
                    env.commands.push(Command::ShowComparison(pair));
                }
            }
            self.recordings.into_iter().for_each(|contents| self.recordings(ui, contents, env));
        });
    }

    fn navigation(&self, ui: &mut Ui, logo: Rect, env: &mut Env<'_>) {
        let arrows =
            UiBuilder::new().max_rect(logo.with_max_x(logo.right() + 8.0)).layout(Layout::right_to_left(Align::Center));
        let arrows = &mut ui.new_child(arrows);
        arrows.spacing_mut().item_spacing.x = 2.0;
        for (action, arrow, is_possible) in
            [(Action::Forward, "→", self.can_go[1]), (Action::Back, "←", self.can_go[0])]
        {
            let button = arrows
                .add_enabled(is_possible, Button::new(arrow).frame_when_inactive(false))
                .accessible_name(action.label());
            env.commands
                .extend(button.on_hover_text(action.tooltip(ui.ctx())).clicked().then_some(Command::Do(action)));
        }
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 4.0;
            ui.menu_button("Menu", |ui| {
                for (name, actions) in Action::menus() {
                    ui.menu_button(name, |ui| match actions[..] {
                        [Action::OnCluster(_), ..] => action_menu(ui, self.connections, self.page, env.commands),
                        _ => menu_items(ui, actions, env.commands),
                    });
                }
            });
            let go_to = Button::new(RichText::new(Action::GoTo.label()).weak())
                .shortcut_text(Action::GoTo.keys(ui.ctx()))
                .min_size(vec2(ui.available_width(), 0.0));
            env.commands.extend(
                ui.add(go_to)
                    .accessible_name(Action::GoTo.label())
                    .on_hover_text(Action::GoTo.help())
                    .clicked()
                    .then_some(Command::Do(Action::GoTo)),
            );
        });
    }

    fn session(&self, key: &SessionKey) -> Option<&Session> {
        self.sessions.iter().find(|session| session.key == *key)
    }

    fn is_shown(&self, key: &SessionKey) -> bool {
        match self.page {
            Page::Job(shown) => shown == key,
            Page::Compare => self.compared.contains(&Some(key)),
            Page::Welcome | Page::Cluster(_) => false,
        }
    }

    fn connection(&self, ui: &mut Ui, connection: &Connection, env: &mut Env<'_>) {
        let (id, palette, status) = (connection.id, Palette::of(ui), connection.status());
        let is_online = connection.is_online();
        let item = Item::new(&connection.name, &status, *self.page == Page::Cluster(id));
        let response = Item {
            font: theme::strong(13.5),
            dot: Some(if is_online { palette.accent } else { palette.weak }),
            ..item
        }
        .show(ui);
        if response.clicked() {
            env.commands.push(Command::ShowConnection(id));
        }
        response.on_hover_text(connection.client.address().to_string()).context_menu(|ui| {
            if ui.button("Edit…").clicked() {
                env.commands.push(Command::EditConnection(id));
            }
            if ui.button("Remove…").clicked() {
                env.commands.push(Command::AskToRemoveConnection(id));
            }
        });

        let listed = connection.state.cluster.as_ref().map_or(&[][..], |cluster| &cluster.jobs);
        let key = |job_id: &str| SessionKey::Live { connection: id, job_id: job_id.to_owned() };
        let leading = &listed[..listed.len().min(MAX_UNWATCHED_JOBS)];
        for job in leading {
            self.job(ui, key(&job.id), &job.name, is_online.then_some(&job.state), env);
        }
        // A watched job stays in reach even after the cluster has forgotten it.
        let mut shown = leading.len();
        for (session, job) in self.sessions.iter().filter_map(|session| Some((session, session.job()?))) {
            if session.key == key(&job.id) && !leading.iter().any(|listed| listed.id == job.id) {
                self.job(ui, session.key.clone(), &job.name, None, env);
                shown += 1;
            }
        }
        let all = format!("All {}", counted(listed.len(), "job"));
        if shown < listed.len()
            && (Item { indent: 29.0, font: theme::small(), ..Item::new(&all, "", false) }).show(ui).clicked()
        {
            env.commands.push(Command::ShowConnection(id));
        }
    }

    /// `listed_state` is `None` unless the cluster lists the job now.
    fn job(&self, ui: &mut Ui, key: SessionKey, name: &str, listed_state: Option<&JobState>, env: &mut Env<'_>) {
        let (session, palette) = (self.session(&key), Palette::of(ui));
        let job = session.and_then(Session::job);
        let is_stale = session.is_some_and(|session| session.progress.problem.is_some());
        let state = job.map(|job| &job.state).or(listed_state).filter(|_| !is_stale);
        let latest = job.and_then(|job| job.checkpoints.iter().rev().find(|c| c.status.is_finished()));
        let health = session.and_then(Session::health).filter(|_| state.is_some_and(JobState::is_running));
        let (detail, color) = match (state, health) {
            (None, _) => ("stale".to_owned(), palette.weak),
            (Some(state), _) if !state.is_running() => (state.0.to_lowercase(), palette.job_state(state)),
            (_, None) => ("not checked".to_owned(), palette.weak),
            (_, Some((word, diagnosis))) => {
                let detail = match latest.filter(|_| diagnosis.verdict == Verdict::Healthy) {
                    Some(latest) if latest.status == CheckpointStatus::Failed => "last failed".to_owned(),
                    Some(latest) => latest.duration.map(|duration| duration.to_string()).unwrap_or_default(),
                    None => word.to_lowercase(),
                };
                (detail, palette.health(Some(diagnosis)))
            }
        };
        let about = match health {
            Some((_, diagnosis)) => format!("{name}\n{}", diagnosis.summary),
            None if session.is_none() => format!("{name}\nOpen it to have its checkpoints checked."),
            None => name.to_owned(),
        };
        let item = Item { indent: 14.0, dot: Some(color), ..Item::new(name, &detail, self.is_shown(&key)) };
        let response = item.show(ui).on_hover_text(about);
        open_or_close(&response, key.clone(), session.map(|_| ("Stop watching", Command::Close(key))), env);
    }

    fn stored(&self, ui: &mut Ui, key: &SessionKey, env: &mut Env<'_>) {
        let name = key.stored_name().unwrap_or_default();
        let detail = match self.session(key).map(|session| (session.job(), &session.progress.problem)) {
            Some((Some(job), _)) => counted(job.checkpoints.len(), "checkpoint"),
            Some((None, Some(_))) => "failed".to_owned(),
            _ => String::new(),
        };
        let response = Item { detail_yields: true, ..Item::new(&name, &detail, self.is_shown(key)) }.show(ui);
        match key {
            SessionKey::File(path) => {
                open_or_close(
                    &response.on_hover_text(path.display().to_string()),
                    key.clone(),
                    Some(("Remove from this list", Command::Close(key.clone()))),
                    env,
                );
            }
            _ => open_or_close(&response, key.clone(), None, env),
        }
    }

    fn recordings(&self, ui: &mut Ui, contents: &RecordingFolderState, env: &mut Env<'_>) {
        section(ui, "Recordings", None, env);
        let usage = format!(
            "{} MiB of {}",
            if contents.total_mib == 0 { "<1".to_owned() } else { thousands(contents.total_mib) },
            Bytes(self.settings.recordings_cap_bytes())
        );
        let item = Item { font: theme::small(), ..Item::new(&usage, "options", false) };
        if item.show(ui).on_hover_text(Action::RecordingOptions.tooltip(ui.ctx())).clicked() {
            env.commands.push(Command::Do(Action::RecordingOptions));
        }
        // The folder is read only now and then, so a recording may have been resumed since.
        let is_resumed = |path: &Path| {
            self.sessions.iter().any(|s| s.key.is_live() && s.progress.growing_file.as_deref() == Some(path))
        };
        for recorded in contents.resting.iter().filter(|recorded| !is_resumed(&recorded.path)) {
            if !ui.is_rect_visible(ui.cursor().with_max_y(ui.cursor().top() + ITEM_HEIGHT)) {
                take(ui, ITEM_HEIGHT);
                continue;
            }
            let (key, when) =
                (SessionKey::File(recorded.path.clone()), env.clock.brief(recorded.modified_at, Timestamp::now()));
            let cluster = self.connections.iter().find(|connection| recorded.is_of(&connection.client.address()));
            let response = Item::new(recorded.job_name(), &when, self.is_shown(&key)).show(ui).on_hover_text(format!(
                "{}{}\nRecorded until {}, {}",
                recorded.job_name(),
                cluster.map(|connection| format!(" on {}", connection.name)).unwrap_or_default(),
                env.clock.full(recorded.modified_at),
                Bytes(recorded.bytes)
            ));
            open_or_close(&response, key, Some(("Delete…", Command::AskToDeleteRecording(recorded.clone()))), env);
        }
    }

    fn preferences(&self, ui: &mut Ui, env: &mut Env<'_>) {
        ui.spacing_mut().item_spacing.x = 4.0;
        ui.spacing_mut().button_padding.x = 7.0;
        ui.horizontal(|ui| {
            let (mut utc, mut theme) = (self.settings.utc, self.settings.theme);
            choice(ui, "Time zone", "Show times in this machine's zone, or in UTC", &mut utc, [false, true], |&utc| {
                if utc { "UTC" } else { "Local" }.to_owned()
            });
            let themes = [ThemeChoice::System, ThemeChoice::Dark, ThemeChoice::Light];
            choice(ui, "Theme", "Dark, light, or as the system is", &mut theme, themes, |theme| format!("{theme:?}"));
            env.commands.extend((utc != self.settings.utc).then_some(Command::SetUtc(utc)));
            env.commands.extend((theme != self.settings.theme).then_some(Command::SetTheme(theme)));
            action_button(ui, Action::ListKeys, env.commands);
        });
    }
}

/// The recent files, and then any other that is open.
pub fn stored_files(sessions: &[Session], recent_files: &[PathBuf]) -> Vec<SessionKey> {
    let open = sessions.iter().map(|session| &session.key);
    let unlisted = open.filter(|key| matches!(key, SessionKey::File(path) if !recent_files.contains(path)));
    recent_files.iter().cloned().map(SessionKey::File).chain(unlisted.cloned()).collect()
}

fn open_or_close(response: &Response, key: SessionKey, close: Option<(&str, Command)>, env: &mut Env<'_>) {
    if response.clicked() {
        env.commands.push(Command::Open(key.clone(), Destination::OwnPage));
    }
    response.context_menu(|ui| {
        for (side, label) in ["Compare as before", "Compare as after"].into_iter().enumerate() {
            if ui.button(label).clicked() {
                env.commands.push(Command::Open(key.clone(), Destination::CompareSide(side)));
            }
        }
        env.commands.extend(close.filter(|(label, _)| ui.button(*label).clicked()).map(|(_, command)| command));
    });
}
