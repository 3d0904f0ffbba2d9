//! Connections with their jobs, snapshots, and preferences.

mod item;

use self::item::{ITEM_HEIGHT, Item, hint, icon_button, section};
use super::parts::buttons::{action_menu, menu_items};
use crate::gui::kit::theme::{self, Palette};
use crate::gui::kit::widgets::controls::choice;
use crate::gui::kit::widgets::layout::take;
use crate::gui::kit::widgets::text::Ink;
use crate::gui::state::demo::{BEFORE_AND_AFTER, DEMOS};
use crate::gui::state::{
    Command, Connection, Destination, DialogCommand, Env, JobCommand, JobKey, MenuCommand, NavigationCommand, OpenJob,
    Page, PreferenceCommand, State,
};
use eframe::egui::{
    Align, Area, Button, Context, Frame, Id, Key, Layout, Panel, Popup, Rect, Response, RichText, ScrollArea, Sense,
    Stroke, StrokeKind, Ui, UiBuilder, vec2,
};
use std::path::Path;

use crate::analysis::diagnosis::Verdict;

use crate::model::{Bytes, CheckpointStatus, JobState, Timestamp, counted, thousands};
use crate::store::ThemeChoice;
use crate::watch::RecordingFolderState;

/// The cluster's own page lists the rest.
const MAX_UNWATCHED_JOBS: usize = 6;

const WIDTH: f32 = 240.0;

const RAIL_WIDTH: f32 = 38.0;
/// In a narrower window the sidebar is hidden, and opens over the page.
const BESIDE_FROM_POINTS: f32 = 1_200.0;

#[derive(Default)]
pub struct SidebarView {
    /// The page that it was opened over. Choosing another closes it.
    is_over: Option<Page>,
}

impl SidebarView {
    pub fn toggle(&mut self, ctx: &Context, page: &Page, hides_sidebar: &mut bool) {
        match ctx.content_rect().width() >= BESIDE_FROM_POINTS {
            true => *hides_sidebar ^= true,
            false => self.is_over = self.is_over.take().xor(Some(page.clone())),
        }
    }

    pub fn show(&mut self, ui: &mut Ui, env: &mut Env<'_>) {
        let (state, window, palette) = (env.state, ui.ctx().content_rect(), Palette::of(ui));
        let is_wide = window.width() >= BESIDE_FROM_POINTS;
        let panel = |name: &'static str, width: f32, margin: i8| {
            let frame = Frame::NONE.fill(palette.card).inner_margin(margin);
            Panel::left(name).exact_size(width).resizable(false).show_separator_line(false).frame(frame)
        };
        if is_wide && !state.preferences.layout.hides_sidebar {
            panel("sidebar", WIDTH, 8).show(ui, |ui| Sidebar(state).show(ui, env));
            return;
        }
        panel("rail", RAIL_WIDTH, 4).show(ui, |ui| {
            ui.add_space(8.0);
            [MenuCommand::ToggleSidebar, MenuCommand::GoTo, MenuCommand::Back, MenuCommand::Forward]
                .into_iter()
                .for_each(|command| icon_button(ui, command, env));
        });
        self.is_over.take_if(|page| is_wide || *page != state.navigation.page);
        if self.is_over.is_some() {
            let had_popup = Popup::is_any_open(ui.ctx());
            let shown = Area::new(Id::unique("sidebar")).fixed_pos(window.min).fade_in(false).show(ui.ctx(), |ui| {
                let rect = window.with_max_x(window.left() + WIDTH);
                ui.painter().add(ui.visuals().popup_shadow.as_shape(rect, 0.0));
                ui.painter().rect(rect, 0.0, palette.card, Stroke::new(1.0, palette.line), StrokeKind::Outside);
                ui.allocate_rect(rect, Sense::hover());
                Sidebar(state).show(&mut ui.new_child(UiBuilder::new().max_rect(rect.shrink(8.0))), env);
            });
            let is_left = shown.response.clicked_elsewhere() || ui.input(|input| input.key_pressed(Key::Escape));
            self.is_over.take_if(|_| is_left && !had_popup);
        }
    }
}

struct Sidebar<'a>(&'a State);

impl Sidebar<'_> {
    fn show(&self, ui: &mut Ui, env: &mut Env<'_>) {
        Panel::bottom("preferences")
            .frame(Frame::NONE)
            .show_separator_line(false)
            .show(ui, |ui| self.preferences(ui, env));
        ui.spacing_mut().item_spacing.y = 0.0;
        let logo = take(ui, 40.0).shrink2(vec2(8.0, 0.0));
        Ink::new(theme::strong(17.0), Palette::of(ui).text).left(ui.painter(), logo, "Barrierscope");
        self.navigation(ui, logo, env);
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            section(ui, "Connections", Some(MenuCommand::AddConnection), env);
            for connection in self.0.connections.iter() {
                self.connection(ui, connection, env);
            }
            if self.0.connections.iter().next().is_none() {
                hint(ui, "None yet. Add one with +.");
            }
            section(ui, "Snapshots", Some(MenuCommand::OpenFile), env);
            let mut files = self.0.jobs.files(&self.0.preferences.settings.recent_files);
            let resting = self.0.recordings.as_ref().map_or(&[][..], |all| &all.contents.resting);
            files.retain(|key| {
                !resting.iter().any(|recorded| matches!(key, JobKey::File(path) if *path == recorded.path))
            });
            files.iter().for_each(|key| self.stored(ui, key, env));
            if files.is_empty() {
                hint(ui, "None yet. Open one with +.");
            }
            if self.0.jobs.iter().any(|open| matches!(open.key, JobKey::Demo(_))) {
                section(ui, "Demo", None, env);
                (0..DEMOS.len()).for_each(|n| self.stored(ui, &JobKey::Demo(n), env));
                let pair = BEFORE_AND_AFTER.map(JobKey::Demo);
                if Item::new("Before and after", "compare", false).show(ui).clicked() {
                    env.commands.extend(
                        [0, 1].map(|side| JobCommand::Open(pair[side].clone(), Destination::CompareSide(side))),
                    );
                }
            }
            self.0.recordings.iter().for_each(|all| self.recordings(ui, &all.contents, env));
        });
    }

    fn navigation(&self, ui: &mut Ui, logo: Rect, env: &mut Env<'_>) {
        let arrows =
            UiBuilder::new().max_rect(logo.with_max_x(logo.right() + 8.0)).layout(Layout::right_to_left(Align::Center));
        let arrows = &mut ui.new_child(arrows);
        arrows.spacing_mut().item_spacing.x = 0.0;
        [MenuCommand::ToggleSidebar, MenuCommand::Forward, MenuCommand::Back]
            .into_iter()
            .for_each(|command| icon_button(arrows, command, env));
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 4.0;
            ui.menu_button("Menu", |ui| {
                for (name, actions) in MenuCommand::menus() {
                    ui.menu_button(name, |ui| match actions[..] {
                        [MenuCommand::OnCluster(_), ..] => action_menu(ui, env),
                        _ => menu_items(ui, actions, env.commands),
                    });
                }
            });
            let go_to = Button::new(RichText::new(MenuCommand::GoTo.label()).weak())
                .shortcut_text(MenuCommand::GoTo.keys(ui.ctx()))
                .min_size(vec2(ui.available_width(), 0.0));
            env.commands.extend(
                ui.add(go_to)
                    .accessible_name(MenuCommand::GoTo.label())
                    .on_hover_text(MenuCommand::GoTo.help())
                    .clicked()
                    .then_some(MenuCommand::GoTo),
            );
        });
    }

    fn connection(&self, ui: &mut Ui, connection: &Connection, env: &mut Env<'_>) {
        let (id, palette, status) = (connection.id, Palette::of(ui), connection.status());
        let is_online = connection.is_online();
        let item = Item::new(&connection.name, &status, self.0.navigation.page == Page::Cluster(id));
        let response = Item {
            font: theme::strong(13.5),
            dot: Some(if is_online { palette.accent } else { palette.weak }),
            ..item
        }
        .show(ui);
        if response.clicked() {
            env.commands.push(NavigationCommand::ShowConnection(id));
        }
        response.on_hover_text(connection.client.address().to_string()).context_menu(|ui| {
            if ui.button("Edit…").clicked() {
                env.commands.push(DialogCommand::EditConnection(id));
            }
            if ui.button("Remove…").clicked() {
                env.commands.push(DialogCommand::AskToRemoveConnection(id));
            }
        });

        let listed = connection.state.cluster.as_ref().map_or(&[][..], |cluster| &cluster.jobs);
        let key = |job_id: &str| JobKey::Live { connection: id, job_id: job_id.to_owned() };
        let leading = &listed[..listed.len().min(MAX_UNWATCHED_JOBS)];
        for job in leading {
            self.job(ui, key(&job.id), &job.name, is_online.then_some(&job.state), env);
        }
        // A watched job stays in reach even after the cluster has forgotten it.
        let mut shown = leading.len();
        for (open, job) in self.0.jobs.iter().filter_map(|open| Some((open, open.job()?))) {
            if open.key == key(&job.id) && !leading.iter().any(|listed| listed.id == job.id) {
                self.job(ui, open.key.clone(), &job.name, None, env);
                shown += 1;
            }
        }
        let all = format!("All {}", counted(listed.len(), "job"));
        if shown < listed.len()
            && (Item { indent: 29.0, font: theme::small(), ..Item::new(&all, "", false) }).show(ui).clicked()
        {
            env.commands.push(NavigationCommand::ShowConnection(id));
        }
    }

    /// `listed_state` is `None` unless the cluster lists the job now.
    fn job(&self, ui: &mut Ui, key: JobKey, name: &str, listed_state: Option<&JobState>, env: &mut Env<'_>) {
        let (open, palette) = (self.0.jobs.get(&key), Palette::of(ui));
        let job = open.and_then(OpenJob::job);
        let is_stale = open.is_some_and(|open| open.progress.problem.is_some());
        let state = job.map(|job| &job.state).or(listed_state).filter(|_| !is_stale);
        let latest = job.and_then(|job| job.checkpoints.iter().rev().find(|c| c.status.is_finished()));
        let health = open.and_then(OpenJob::health).filter(|_| state.is_some_and(JobState::is_running));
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
            None if open.is_none() => format!("{name}\nOpen it to have its checkpoints checked."),
            None => name.to_owned(),
        };
        let item = Item { indent: 14.0, dot: Some(color), ..Item::new(name, &detail, self.0.navigation.shows(&key)) };
        let response = item.show(ui).on_hover_text(about);
        open_or_close(&response, key.clone(), open.map(|_| ("Stop watching", JobCommand::Close(key).into())), env);
    }

    fn stored(&self, ui: &mut Ui, key: &JobKey, env: &mut Env<'_>) {
        let name = key.stored_name().unwrap_or_default();
        let detail = match self.0.jobs.get(key).map(|open| (open.job(), &open.progress.problem)) {
            Some((Some(job), _)) => counted(job.checkpoints.len(), "checkpoint"),
            Some((None, Some(_))) => "failed".to_owned(),
            _ => String::new(),
        };
        let response = Item { detail_yields: true, ..Item::new(&name, &detail, self.0.navigation.shows(key)) }.show(ui);
        match key {
            JobKey::File(path) => {
                open_or_close(
                    &response.on_hover_text(path.display().to_string()),
                    key.clone(),
                    Some(("Remove from this list", JobCommand::Close(key.clone()).into())),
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
            Bytes(self.0.preferences.settings.recordings_cap_bytes())
        );
        let item = Item { font: theme::small(), ..Item::new(&usage, "options", false) };
        if item.show(ui).on_hover_text(MenuCommand::RecordingOptions.tooltip(ui.ctx())).clicked() {
            env.commands.push(MenuCommand::RecordingOptions);
        }
        // The folder is read only now and then, so a recording may have been resumed since.
        let is_resumed = |path: &Path| {
            self.0.jobs.iter().any(|s| s.key.is_live() && s.progress.growing_file.as_deref() == Some(path))
        };
        for recorded in contents.resting.iter().filter(|recorded| !is_resumed(&recorded.path)) {
            if !ui.is_rect_visible(ui.cursor().with_max_y(ui.cursor().top() + ITEM_HEIGHT)) {
                take(ui, ITEM_HEIGHT);
                continue;
            }
            let (key, when) =
                (JobKey::File(recorded.path.clone()), env.clock.brief(recorded.modified_at, Timestamp::now()));
            let cluster = self.0.connections.iter().find(|connection| recorded.is_of(&connection.client.address()));
            let response =
                Item::new(recorded.job_name(), &when, self.0.navigation.shows(&key)).show(ui).on_hover_text(format!(
                    "{}{}\nRecorded until {}, {}",
                    recorded.job_name(),
                    cluster.map(|connection| format!(" on {}", connection.name)).unwrap_or_default(),
                    env.clock.full(recorded.modified_at),
                    Bytes(recorded.bytes)
                ));
            open_or_close(
                &response,
                key,
                Some(("Delete…", DialogCommand::AskToDeleteRecording(recorded.clone()).into())),
                env,
            );
        }
    }

    fn preferences(&self, ui: &mut Ui, env: &mut Env<'_>) {
        ui.spacing_mut().item_spacing.x = 4.0;
        ui.spacing_mut().button_padding.x = 7.0;
        ui.horizontal(|ui| {
            let (mut utc, mut theme) = (self.0.preferences.settings.utc, self.0.preferences.settings.theme);
            choice(ui, "Time zone", "Show times in this machine's zone, or in UTC", &mut utc, [false, true], |&utc| {
                if utc { "UTC" } else { "Local time" }.to_owned()
            });
            let themes = [ThemeChoice::System, ThemeChoice::Dark, ThemeChoice::Light];
            choice(ui, "Theme", "Dark, light, or as the system is", &mut theme, themes, |theme| {
                format!("{theme:?} theme")
            });
            env.commands.extend((utc != self.0.preferences.settings.utc).then_some(PreferenceCommand::UseUtc(utc)));
            env.commands
                .extend((theme != self.0.preferences.settings.theme).then_some(PreferenceCommand::ChooseTheme(theme)));
        });
    }
}

fn open_or_close(response: &Response, key: JobKey, close: Option<(&str, Command)>, env: &mut Env<'_>) {
    if response.clicked() {
        env.commands.push(JobCommand::Open(key.clone(), Destination::OwnPage));
    }
    response.context_menu(|ui| {
        for (side, label) in ["Compare as before", "Compare as after"].into_iter().enumerate() {
            if ui.button(label).clicked() {
                env.commands.push(JobCommand::Open(key.clone(), Destination::CompareSide(side)));
            }
        }
        env.commands.extend(close.filter(|(label, _)| ui.button(*label).clicked()).map(|(_, command)| command));
    });
}
