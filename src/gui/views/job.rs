//! A job's page: its header, its tabs, and what to say while it has no data.

use super::action_menu::action_menu;
use super::configuration::ConfigurationView;
use super::exceptions::ExceptionsView;
use super::graph::GraphView;
use super::machines::{ProcessView, TaskManagersView};
use crate::analysis::diagnosis::Kind;
use crate::gui::app::Page;
use crate::gui::sight::Sight;

use std::sync::Arc;

use eframe::egui::{Label, Rect, RichText, Sense, Stroke, Ui, vec2};

use super::findings::FindingsView;
use super::heatmap::HeatmapView;
use super::history::HistoryView;
use super::history_marks::COMPARE_LABEL;
use super::overview::Overview;
use super::summary::SummaryView;
use super::{Env, checkpoints};
use crate::analysis::settings::one_line;
use crate::gui::command::{Action, Command, Tab};
use crate::gui::connections::Connections;
use crate::gui::session::{Session, SessionKey};
use crate::gui::theme::{self, GAP, Palette};
use crate::gui::timeline::Timeline;
use crate::gui::widgets::controls::{action_button, click_area, copy_button, link, progress_bar};
use crate::gui::widgets::layout::{banner, bar, caption, card, message, take};
use crate::gui::widgets::marks::{dot, pill};
use crate::gui::widgets::text::{Ink, announce};
use crate::model::{Job, Process};

const TAB_HEIGHT: f32 = 30.0;
const SHORT_ID_CHARS: usize = 8;

#[derive(Default)]
pub struct JobView {
    pub findings: FindingsView,
    pub heatmap: HeatmapView,
    pub overview: Overview,
    pub history: HistoryView,
    pub timeline: Timeline,

    pub graph: GraphView,
    /// What a link has just asked the next frame to show or fetch.
    pub errand: Option<Sight>,
    summary: SummaryView,
    exceptions: ExceptionsView,
    taskmanagers: TaskManagersView,
    jobmanager: ProcessView,
    configuration: ConfigurationView,
}

pub fn show(ui: &mut Ui, session: &mut Session, tab: Tab, connections: &Connections, env: &mut Env<'_>) {
    let is_being_read = session.view.timeline.is_under_pointer() || session.view.history.is_under_pointer();
    session.view.timeline.release_pointer();
    let Some(inspector) = session.inspector() else { return without_data(ui, session, env) };
    let (job, errand) = (inspector.job.clone(), session.view.errand.take());
    let palette = Palette::of(ui);
    ui.spacing_mut().item_spacing.y = 0.0;
    header(ui, session, &job, connections, env);
    ui.spacing_mut().item_spacing.y = GAP;
    let strip = take(ui, TAB_HEIGHT);
    let beside_tabs = strip.with_min_x(tabs(ui, strip, tab, env));
    freshness(ui, beside_tabs, session, &job, env);

    if let Some(problem) = &session.progress.problem {
        let headline = format!("Stale: this is the job as of {}. Retrying.", env.clock.full(job.as_of));
        banner(ui, palette.warning, &headline, problem);
    }
    if let Some(problem) = &session.progress.write_problem {
        let text = format!(
            "{}. What is shown stays in memory, and is written as soon as it can be.",
            problem.trim_end_matches('.')
        );
        banner(
            ui,
            palette.warning,
            "Not being recorded to disk",
            if session.progress.growing_file.is_some() { &text } else { problem },
        );
    }
    if !job.unread.is_empty() && session.progress.is_complete && session.progress.problem.is_none() {
        let what: Vec<&str> = job.unread.iter().map(|unread| unread.what.as_str()).collect();
        let retrying = if session.key.is_live() { " Retrying." } else { "" };
        banner(ui, palette.warning, &format!("Not read: {}.{retrying}", what.join(", and ")), &job.unread[0].why);
    }
    if !job.note.is_empty() && tab == Tab::Checkpoints {
        caption(ui, format!("Note: {}", job.note));
    }
    let disabled = "Nothing is saved, so after a failure this job starts again with no state. \
                    Set execution.checkpointing.interval and resubmit it. Batch jobs take no checkpoints.";
    let (headline, text) = match job.checkpointing.config().and_then(|config| config.interval) {
        _ if job.state.is_failure() && job.operators.is_empty() => {
            ("No checkpoints", "The job failed before it had a graph.".to_owned())
        }
        _ if job.checkpointing.is_disabled() => ("Checkpointing is disabled", disabled.to_owned()),
        _ if job.state.has_ended() => ("No checkpoints", "The job ended before it took one.".to_owned()),
        Some(interval) => {
            ("No checkpoints yet", format!("One is due every {} once all tasks are running.", interval.as_setting()))
        }
        None => ("No checkpoints yet", "Flink has not reported any, nor the job's checkpoint settings.".to_owned()),
    };
    // The page says itself that checkpointing is off, but not that the job has failed.
    let leading = session.diagnosis.as_ref().and_then(|diagnosis| diagnosis.findings.first());
    let has_other_news = leading.is_some_and(|finding| finding.kind != Kind::CheckpointingDisabled);
    if tab == Tab::Checkpoints && (has_other_news || !job.checkpointing.is_disabled()) {
        session.view.findings.show(ui, &job, session.diagnosis.as_deref(), is_being_read, env);
    }
    let is_about_checkpoints = matches!(tab, Tab::Checkpoints | Tab::Summary | Tab::Heatmap);
    if is_about_checkpoints && job.checkpoints.is_empty() {
        let refused = job.counts.map_or(0, |counts| counts.failed);
        let text =
            if refused > 0 { format!("{text} Triggers that have failed before starting: {refused}.") } else { text };
        let rect = take(ui, ui.available_height());
        return card(ui, "empty", rect, |ui| message(ui, headline, &text, |_| ()));
    }
    if job.checkpointing.is_disabled() && (is_about_checkpoints || tab == Tab::Configuration) {
        banner(ui, palette.warning, headline, &text);
    }
    match tab {
        Tab::Checkpoints => checkpoints::show(ui, session, &job, env),
        Tab::Summary => session.view.summary.show(ui, &job, session.loader.shown.as_ref(), env),
        Tab::Heatmap => session.view.heatmap.show(ui, &job, env),
        Tab::Graph => {
            session.view.graph.show(ui, &inspector, session.diagnosis.as_deref(), &mut session.focus, errand, env)
        }
        Tab::Exceptions | Tab::TaskManagers if !session.progress.is_complete => {
            message(ui, "Loading the job…", "", |_| ())
        }
        Tab::Exceptions => session.view.exceptions.show(ui, &job, env),
        Tab::TaskManagers => session.view.taskmanagers.show(ui, &inspector, &mut session.focus, errand, env),
        Tab::JobManager => session.view.jobmanager.show(
            ui,
            &inspector,
            &Process::JobManager,
            &mut session.focus.jobmanager_pane,
            errand,
            env,
        ),
        Tab::Configuration => session.view.configuration.show(ui, &inspector, env),
    }
}

fn without_data(ui: &mut Ui, session: &Session, env: &mut Env<'_>) {
    match (&session.progress.problem, &session.key) {
        (None, SessionKey::File(path)) => message(ui, "Opening…", &path.display().to_string(), |ui| {
            progress_bar(ui, "Reading", session.opening.share());
            if ui.button("Cancel").clicked() {
                env.commands.push(Command::Close(session.key.clone()));
            }
        }),
        (None, _) => message(ui, "Loading the job…", "The newest checkpoint comes first.", |_| ()),
        (Some(problem), SessionKey::Live { connection, .. }) => {
            message(ui, "Cannot read the job; retrying", problem, |ui| {
                if ui.button("Show the cluster's jobs").clicked() {
                    env.commands.push(Command::ShowConnection(*connection));
                }
            })
        }
        (Some(problem), _) => {
            message(ui, "Cannot open the file", problem, |ui| action_button(ui, Action::OpenFile, env.commands))
        }
    }
}

fn header(ui: &mut Ui, session: &Session, job: &Arc<Job>, connections: &Connections, env: &mut Env<'_>) {
    let palette = Palette::of(ui);
    let origin = match &session.key {
        SessionKey::Live { connection, .. } => connections.get(*connection).map(|connection| connection.name.clone()),
        stored => stored.stored_name(),
    };
    bar(
        ui,
        env,
        |ui, env| {
            ui.scope(|ui| {
                ui.set_max_width(ui.available_width() * 0.55);
                ui.add(Label::new(RichText::new(&job.name).heading()).truncate());
            });
            pill(
                ui,
                &job.state.0,
                if session.progress.problem.is_some() { palette.weak } else { palette.job_state(&job.state) },
            );
            caption(ui, job.id.chars().take(SHORT_ID_CHARS).collect::<String>());
            let (button, _) = ui.allocate_exact_size(vec2(14.0, 20.0), Sense::hover());
            copy_button(ui, button.expand2(vec2(4.0, 0.0)), "job id", &job.id, env.commands);
            let facts = [
                job.checkpointing.config().map(one_line),
                origin,
                job.flink_version.as_ref().map(|v| format!("Flink {v}")),
            ];
            caption(ui, facts.into_iter().flatten().collect::<Vec<String>>().join(" · "));
        },
        |ui, env| {
            if session.key.is_live() {
                ui.menu_button("Actions", |ui| {
                    action_menu(ui, connections, &Page::Job(session.key.clone()), env.commands)
                })
                .response
                .on_hover_text("Savepoint, stop, cancel and submit, on a connection that allows it");
            }
            action_button(ui, Action::Compare, env.commands);
            action_button(ui, Action::PinBaseline, env.commands);
            action_button(ui, Action::SaveSnapshot, env.commands);
        },
    );
}

const RECORDING_LABEL: &str = "Live, recording";

fn freshness(ui: &Ui, strip: Rect, session: &Session, job: &Job, env: &mut Env<'_>) {
    let palette = Palette::of(ui);
    let (color, text) = match (session.key.is_live(), &session.progress) {
        (false, _) if session.is_growing() => (palette.accent, "Being recorded".to_owned()),
        (false, _) => (palette.weak, format!("As of {}", env.clock.full(job.as_of))),
        (true, progress) if progress.problem.is_some() => (palette.warning, "Stale".to_owned()),
        (true, progress) if !progress.is_complete => (palette.accent, "Loading…".to_owned()),
        (true, _) if job.state.has_ended() => (palette.weak, "Ended".to_owned()),
        (true, progress) if progress.growing_file.is_some() && progress.write_problem.is_none() => {
            (palette.accent, RECORDING_LABEL.to_owned())
        }
        (true, _) => (palette.accent, "Live".to_owned()),
    };
    let painted = Ink::new(theme::small(), palette.weak).right(ui.painter(), strip.shrink2(vec2(6.0, 0.0)), &text);
    dot(ui.painter(), painted.translate(vec2(-14.0, 0.0)), color);
    let response = announce(ui, painted, "freshness", || text.clone());
    if let Some(path) = &session.progress.growing_file {
        response.on_hover_text(path.display().to_string());
    }

    let Some(event) = &session.turning_point else { return };
    let text = format!("{COMPARE_LABEL} {}", env.clock.near(event.at, job.as_of));
    let width = |text: &str| Ink::new(theme::small(), palette.accent).width(ui.painter(), text);
    // The link must not slip from under the pointer when the state beside it changes.
    let left = painted.right() - painted.width().max(width(RECORDING_LABEL)) - 36.0 - width(&text);
    if left >= strip.left()
        && link(ui, strip.with_min_x(left), theme::small(), "turning point", &text).on_hover_text(&event.what).clicked()
    {
        env.commands.push(Command::CompareStretches(event.sides.clone()));
    }
}

/// Returns where they end.
fn tabs(ui: &Ui, strip: Rect, current: Tab, env: &mut Env<'_>) -> f32 {
    let palette = Palette::of(ui);
    ui.painter().hline(strip.x_range(), strip.bottom() - 0.5, Stroke::new(1.0, palette.line));
    let mut left = strip.left() + 4.0;
    for tab in Tab::ALL {
        let action = Action::ShowTab(tab);
        let mut ink = Ink::new(theme::body(), palette.weak);
        let rect = Rect::from_x_y_ranges(left..=left + ink.width(ui.painter(), action.label()).ceil(), strip.y_range());
        let response = click_area(ui, rect.expand2(vec2(8.0, 0.0)), ui.make_persistent_id(action.label()), || {
            action.label().to_owned()
        });
        if tab == current || response.hovered() {
            ink.color = palette.text;
        }
        if tab == current {
            ui.painter().rect_filled(rect.with_min_y(rect.bottom() - 2.0), 1.0, palette.accent);
        }
        ink.left(ui.painter(), rect.with_max_x(strip.right()), action.label());
        if response.on_hover_text(action.tooltip(ui.ctx())).clicked() {
            env.commands.push(Command::Do(action));
        }
        left = rect.right() + 20.0;
    }
    left
}
