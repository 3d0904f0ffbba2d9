//! A finding's evidence, trace and advice, side by side.

use std::sync::Arc;

use eframe::egui::{Galley, Pos2, Rect, Ui, vec2};

use crate::analysis::diagnosis::{Finding, Kind};
use crate::analysis::trace::{Role, Trace};
use crate::gui::kit::theme::{self, Palette};
use crate::gui::kit::widgets::text::{Ink, announce, long_text};
use crate::model::Timestamp;

pub const LINE_HEIGHT: f32 = 17.0;
const COLUMN_GAP: f32 = 20.0;
/// Of the width: the most that a trace takes, and the least that one of two paragraphs gets of the rest.
const TRACE_SHARE: f32 = 0.32;
const PARAGRAPH_SHARE: f32 = 0.27;

struct TextColumn {
    heading: String,
    width: f32,
    /// From the top down, each with its whole text.
    blocks: Vec<(Arc<Galley>, String)>,
}

#[derive(Default)]
pub struct Columns {
    columns: Vec<TextColumn>,
    /// Of the longest, without its heading.
    pub lines: usize,
    pub is_cut: bool,
}

impl Columns {
    pub fn new(
        ui: &Ui,
        finding: Option<&Finding>,
        width: f32,
        most_lines: usize,
        time: impl Fn(Timestamp) -> String,
    ) -> Self {
        let Some(finding) = finding else { return Self::default() };
        let trace = finding
            .trace
            .as_ref()
            .map(|trace| trace_column(ui, trace, width * TRACE_SHARE, most_lines, &time(trace.taken_at)));
        let rest = width - trace.as_ref().map_or(0.0, |trace| trace.width + COLUMN_GAP);
        // So that both end on about the same line.
        let evidence_width = match [finding.evidence.len(), finding.advice.len()] {
            [_, 0] => rest,
            [0, _] => -COLUMN_GAP,
            [evidence, advice] => {
                let share = evidence as f32 / (evidence + advice) as f32;
                ((rest - COLUMN_GAP) * share.clamp(PARAGRAPH_SHARE, 1.0 - PARAGRAPH_SHARE)).round()
            }
        };
        let ink = Ink::new(theme::compact(), Palette::of(ui).text);
        let paragraph = |heading: &str, text: &String, width: f32| {
            let block = || (ink.wrapped(ui.painter(), text, width, most_lines, LINE_HEIGHT), text.clone());
            (!text.is_empty()).then(|| TextColumn { heading: heading.to_owned(), width, blocks: vec![block()] })
        };
        let is_about_time =
            is_slowness(finding.kind) && finding.trace.as_ref().is_none_or(|trace| !trace.share.is_empty());
        let evidence = paragraph(
            if is_about_time { "Where the time went" } else { "What was seen" },
            &finding.evidence,
            evidence_width,
        );
        let advice = paragraph("What to do", &finding.advice, rest - evidence_width - COLUMN_GAP);

        let is_trace_cut = finding.trace.as_ref().is_some_and(|trace| trace.lines.len() > most_lines);
        let is_cut = is_trace_cut || [&evidence, &advice].into_iter().flatten().any(|column| column.blocks[0].0.elided);
        let columns: Vec<TextColumn> = [evidence, trace, advice].into_iter().flatten().collect();
        let lines = columns.iter().map(|column| column.blocks.iter().map(|(galley, _)| galley.rows.len()).sum());
        Self { lines: lines.max().unwrap_or(0), columns, is_cut }
    }

    pub fn height(&self) -> f32 {
        (self.lines + usize::from(self.lines > 0)) as f32 * LINE_HEIGHT
    }

    pub fn paint(&self, ui: &Ui, mut corner: Pos2) {
        let ink = Ink::new(theme::strong(10.5), Palette::of(ui).weak);
        for (n, TextColumn { heading, width, blocks }) in self.columns.iter().enumerate() {
            let mut rect = Rect::from_min_size(corner, vec2(*width, LINE_HEIGHT));
            ink.left(ui.painter(), rect.translate(vec2(0.0, 1.0)), &heading.to_uppercase());
            announce(ui, rect, ("heading", n), || heading.clone());
            for (line, (galley, text)) in blocks.iter().enumerate() {
                rect = Rect::from_min_size(rect.left_bottom(), vec2(*width, galley.rows.len() as f32 * LINE_HEIGHT));
                ui.painter().galley(rect.min + vec2(0.0, 1.0), galley.clone(), ink.color);
                let response = announce(ui, rect, (n, line), || text.clone());
                (galley.elided || galley.text() != text).then(|| response.on_hover_ui(|ui| long_text(ui, text)));
            }
            corner.x += width + COLUMN_GAP;
        }
    }
}

/// The causes whose evidence accounts for a checkpoint's time, unlike an error, an outage or a size.
fn is_slowness(kind: Kind) -> bool {
    use Kind::*;
    matches!(
        kind,
        Backpressure
            | DataSkew
            | StateSkew
            | SlowSync
            | SlowFlush
            | SlowStorage
            | SlowSerialization
            | SlowTaskManager
            | StuckSubtask
            | BlockedTask
            | Compaction
            | SlowCoordinator
            | SlowFinalization
    )
}

fn trace_column(ui: &Ui, trace: &Trace, most_width: f32, most_lines: usize, time: &str) -> TextColumn {
    let (palette, painter) = (Palette::of(ui), ui.painter());
    let heading_width =
        |heading: &str| Ink::new(theme::strong(10.5), palette.weak).width(painter, &heading.to_uppercase());
    let about = if trace.share.is_empty() { time.to_owned() } else { format!("{} at {time}", trace.share) };
    let headings = [about, time.to_owned()].map(|about| format!("{} · {about}", trace.title()));
    let heading =
        headings.into_iter().find(|heading| heading_width(heading) <= most_width).unwrap_or(trace.title().to_owned());
    let ink = |role: Role| {
        let color = match role {
            Role::Message => palette.failure,
            Role::Blamed => palette.warning,
            Role::Own => palette.text,
            Role::Library | Role::Omitted => palette.weak,
        };
        Ink::new(theme::mono(), color)
    };
    let widths = trace.lines.iter().map(|(role, line)| ink(*role).width(painter, line));
    let width = widths.fold(heading_width(&heading), f32::max).ceil().min(most_width);

    // Where not all fit, the least telling go first.
    let mut lines: Vec<&(Role, String)> = trace.lines.iter().collect();
    for role in [Role::Omitted, Role::Own, Role::Library] {
        while let Some(n) = lines.iter().rposition(|line| line.0 == role).filter(|_| lines.len() > most_lines) {
            lines.remove(n);
        }
    }
    let spare_lines = most_lines.saturating_sub(lines.len()).min(2);
    let block = |(role, line): &(Role, String)| {
        let (ink, rows) = (ink(*role), if *role == Role::Message { 1 + spare_lines } else { 1 });
        // A package says least, so it goes from the left, a part at a time.
        let name_end = line.find([' ', ':']).unwrap_or(line.len());
        let starts = line[..name_end].match_indices('.').map(|(dot, _)| dot + 1);
        let in_package = starts.take_while(|&start| line[..start].bytes().all(|byte| !byte.is_ascii_uppercase()));
        let mut forms = [0].into_iter().chain(in_package).map(|start| &line[start..]);
        let fitting = forms.clone().find(|form| ink.width(painter, form) <= width).or_else(|| forms.by_ref().last());
        (ink.wrapped(painter, fitting.unwrap_or(line), width, rows, LINE_HEIGHT), line.clone())
    };
    TextColumn { heading, width, blocks: lines.into_iter().map(block).collect() }
}
