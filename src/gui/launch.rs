use std::path::PathBuf;

use anyhow::{Result, anyhow};
use eframe::egui::ViewportBuilder;

use super::{App, Tab};
use crate::store::SettingsFile;
use crate::watch::Source;

pub const MIN_WINDOW_POINTS: [f32; 2] = [1_220.0, 620.0];

pub enum Opening {
    Nothing,
    Demo,
    Source(Source),
    Comparison([Source; 2]),
}

/// What the window starts with.
pub struct Launch {
    pub opening: Opening,
    pub wanted_job: Option<String>,
    pub tab: Tab,
    pub settings_file: SettingsFile,
    pub screenshot: Option<PathBuf>,
}

impl Launch {
    pub fn new(opening: Opening, settings_file: SettingsFile) -> Self {
        Self { opening, wanted_job: None, tab: Tab::default(), settings_file, screenshot: None }
    }
}

/// Returns when the window closes.
pub fn run(launch: Launch, size_points: [f32; 2]) -> Result<()> {
    let viewport = ViewportBuilder::default()
        .with_title("Barrierscope")
        .with_app_id("barrierscope")
        .with_inner_size(size_points)
        .with_min_inner_size(MIN_WINDOW_POINTS)
        .with_clamp_size_to_monitor_size(launch.screenshot.is_none())
        .with_drag_and_drop(true);
    // The app is made first, so that it fetches while the window opens.
    let app = App::new(launch)?;
    let screenshot_outcome = app.screenshot_outcome();
    // There are no gradients to dither, and without a GPU every pixel costs.
    let options = eframe::NativeOptions { viewport, dithering: false, ..Default::default() };
    eframe::run_native("Barrierscope", options, Box::new(|creation| Ok(Box::new(app.attach(&creation.egui_ctx)))))
        .map_err(|error| {
            // winit starts its messages with the place in its own source.
            let error = error.to_string();
            let cause = error.rsplit(": ").next().unwrap_or_default().trim_end_matches('.');
            anyhow!("Cannot open a window: {cause}. The commands check, compare, snapshot, record and export work without one.")
        })?;
    screenshot_outcome.map_or(Ok(()), |outcome| outcome.result())
}
