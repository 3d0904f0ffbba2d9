//! Every colour and font.

use std::sync::Arc;

use eframe::egui::style::ScrollStyle;
use eframe::egui::{
    Color32, Context, CornerRadius, FontData, FontDefinitions, FontFamily, FontId, Margin, Shadow, Stroke, Style,
    TextStyle, Theme, Ui, vec2,
};

use crate::analysis::diagnosis::{Diagnosis, Severity, Verdict};
use crate::model::{CheckpointStatus, JobState, Phase};

pub const GAP: f32 = 8.0;
pub const CONTROL_HEIGHT: f32 = 26.0;
const STRONG_FAMILY: &str = "strong";

pub struct Palette {
    pub page: Color32,
    pub card: Color32,
    pub raised: Color32,
    pub hovered: Color32,
    pub selected: Color32,
    pub popup: Color32,
    pub line: Color32,
    pub text: Color32,
    pub weak: Color32,
    pub accent: Color32,
    pub on_accent: Color32,
    /// For what was checked.
    pub good: Color32,
    pub warning: Color32,
    /// For failure alone.
    pub failure: Color32,
}

const fn rgb(hex: u32) -> Color32 {
    Color32::from_rgb((hex >> 16) as u8, (hex >> 8) as u8, hex as u8)
}

const DARK: Palette = Palette {
    page: rgb(0x101317),
    card: rgb(0x171b22),
    raised: rgb(0x202631),
    hovered: rgb(0x29313f),
    selected: rgb(0x1d2d4a),
    popup: rgb(0x0b0d11),
    line: rgb(0x2b323e),
    text: rgb(0xe6e9ef),
    weak: rgb(0x939db0),
    accent: rgb(0x6ea3ff),
    on_accent: rgb(0x0b0d11),
    good: rgb(0x4cc38a),
    warning: rgb(0xf0b03c),
    failure: rgb(0xf2666b),
};

const LIGHT: Palette = Palette {
    page: rgb(0xf0f2f6),
    card: rgb(0xffffff),
    raised: rgb(0xe7ebf1),
    hovered: rgb(0xdbe1ea),
    selected: rgb(0xdce9ff),
    popup: rgb(0xffffff),
    line: rgb(0xd5dae3),
    text: rgb(0x1a202b),
    weak: rgb(0x5b6678),
    accent: rgb(0x2062d4),
    on_accent: rgb(0xffffff),
    good: rgb(0x15804f),
    warning: rgb(0xd66400),
    failure: rgb(0xc81e3c),
};

impl Palette {
    pub fn of(ui: &Ui) -> &'static Self {
        if ui.visuals().dark_mode { &DARK } else { &LIGHT }
    }

    pub fn checkpoint_status(&self, status: CheckpointStatus) -> Color32 {
        match status {
            CheckpointStatus::Completed => self.good,
            CheckpointStatus::InProgress => self.accent,
            CheckpointStatus::Unobserved => self.weak,
            CheckpointStatus::Failed => self.failure,
        }
    }

    pub fn severity(&self, severity: Severity) -> Color32 {
        match severity {
            Severity::Info => self.weak,
            Severity::Warning => self.warning,
            Severity::Critical => self.failure,
        }
    }

    pub fn health(&self, diagnosis: Option<&Diagnosis>) -> Color32 {
        match diagnosis
            .map(|diagnosis| (diagnosis.verdict, diagnosis.findings.iter().map(|finding| finding.severity).max()))
        {
            Some((Verdict::Healthy, _)) => self.good,
            Some((Verdict::Unhealthy, Some(worst))) => self.severity(worst),
            _ => self.weak,
        }
    }

    /// Never green: that a job runs says nothing of its health.
    pub fn job_state(&self, state: &JobState) -> Color32 {
        match state {
            _ if state.is_running() => self.accent,
            _ if state.is_failure() => self.failure,
            _ if state.has_ended() => self.weak,
            _ => self.warning,
        }
    }
}

pub fn phase_color(phase: Phase) -> Color32 {
    rgb(phase.rgb())
}

/// In the order of a schedule's stages.
pub fn stage_colors(palette: &Palette) -> [Color32; 5] {
    [palette.weak, palette.warning, phase_color(Phase::Sync), palette.accent, palette.good]
}

/// A background for text of this colour.
pub fn tint(color: Color32) -> Color32 {
    if color == LIGHT.warning { as_fill(color).gamma_multiply(0.2) } else { color.gamma_multiply(0.14) }
}

/// For mixing into a surface. An orange that is dark enough for text on white would turn brown.
pub fn as_fill(color: Color32) -> Color32 {
    if color == LIGHT.warning { rgb(0xffb21e) } else { color }
}

/// The text colour that reads best on `background`.
pub fn text_on(background: Color32) -> Color32 {
    if background.intensity() > 0.52 { DARK.on_accent } else { DARK.text }
}

pub fn body() -> FontId {
    FontId::proportional(13.5)
}

pub fn compact() -> FontId {
    FontId::proportional(13.0)
}

pub fn small() -> FontId {
    FontId::proportional(12.0)
}

pub fn mono() -> FontId {
    FontId::monospace(12.0)
}

pub fn strong(size: f32) -> FontId {
    FontId::new(size, FontFamily::Name(STRONG_FAMILY.into()))
}

pub fn install(ctx: &Context) {
    let mut fonts = FontDefinitions::default();
    let fallbacks = fonts.families.get(&FontFamily::Proportional).cloned().unwrap_or_default();
    let faces: [(FontFamily, &str, &'static [u8]); 2] = [
        (FontFamily::Proportional, "Inter", include_bytes!("../../../assets/fonts/Inter-Regular.otf")),
        (
            FontFamily::Name(STRONG_FAMILY.into()),
            "Inter SemiBold",
            include_bytes!("../../../assets/fonts/Inter-SemiBold.otf"),
        ),
    ];
    for (family, name, bytes) in faces {
        fonts.font_data.insert(name.to_owned(), Arc::new(FontData::from_static(bytes)));
        fonts.families.insert(family, [name.to_owned()].into_iter().chain(fallbacks.clone()).collect());
    }
    ctx.set_fonts(fonts);
    ctx.style_mut_of(Theme::Dark, |style| restyle(style, &DARK));
    ctx.style_mut_of(Theme::Light, |style| restyle(style, &LIGHT));
}

fn restyle(style: &mut Style, palette: &Palette) {
    let fonts = [
        (TextStyle::Body, body()),
        (TextStyle::Button, body()),
        (TextStyle::Small, small()),
        (TextStyle::Heading, strong(20.0)),
    ];
    style.text_styles.extend(fonts);
    style.interaction.selectable_labels = false;
    style.interaction.tooltip_delay = 0.3;

    let spacing = &mut style.spacing;
    spacing.item_spacing = vec2(8.0, 6.0);
    spacing.button_padding = vec2(10.0, 4.0);
    spacing.interact_size.y = CONTROL_HEIGHT;
    spacing.menu_margin = Margin::same(10);
    spacing.tooltip_width = 560.0;
    spacing.combo_height = 420.0;
    spacing.scroll = ScrollStyle {
        bar_width: 8.0,
        floating_width: 3.0,
        floating_allocated_width: 0.0,
        dormant_handle_opacity: 0.25,
        active_handle_opacity: 0.4,
        interact_handle_opacity: 0.6,
        active_background_opacity: 0.0,
        dormant_background_opacity: 0.0,
        foreground_color: true,
        ..ScrollStyle::thin()
    };
    // A faded edge would change the colours of the bars under it.
    spacing.scroll.fade.strength = 0.0;

    let visuals = &mut style.visuals;
    visuals.panel_fill = palette.page;
    visuals.window_fill = palette.popup;
    visuals.window_stroke = Stroke::new(1.0, palette.line);
    visuals.extreme_bg_color = palette.page;
    visuals.weak_text_color = Some(palette.weak);
    visuals.hyperlink_color = palette.accent;
    visuals.selection.bg_fill = palette.selected;
    visuals.selection.stroke = Stroke::new(1.0, palette.accent);
    visuals.menu_corner_radius = CornerRadius::same(8);
    visuals.popup_shadow = Shadow { offset: [0, 4], blur: 14, spread: 0, color: Color32::from_black_alpha(50) };
    // A blinking cursor would redraw an idle window.
    visuals.text_cursor.blink = false;
    let widgets = &mut visuals.widgets;
    for (widget, fill, outline) in [
        (&mut widgets.noninteractive, palette.card, palette.line),
        (&mut widgets.inactive, palette.raised, palette.raised),
        (&mut widgets.hovered, palette.hovered, palette.hovered),
        (&mut widgets.open, palette.hovered, palette.hovered),
        (&mut widgets.active, palette.hovered, palette.accent),
    ] {
        (widget.bg_fill, widget.weak_bg_fill) = (fill, fill);
        widget.bg_stroke = Stroke::new(1.0, outline);
        widget.fg_stroke = Stroke::new(1.0, palette.text);
        widget.corner_radius = CornerRadius::same(6);
        widget.expansion = 0.0;
    }
    // An empty checkbox is nothing but this fill.
    widgets.inactive.bg_fill = palette.raised.lerp_to_gamma(palette.weak, 0.3);
}
