use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, anyhow};
use eframe::egui::ViewportBuilder;

use super::App;
use super::state::start::Launch;
use crate::watch::panic_message;

pub const MIN_WINDOW_POINTS: [f32; 2] = [900.0, 620.0];

const USUAL_WINDOW_POINTS: [f32; 2] = [1_600.0, 1_000.0];
const WITHOUT_A_WINDOW: &str = "The commands check, compare, snapshot, record and export work without one.";
#[cfg(all(unix, not(target_os = "macos")))]
const WINDOW_LIBRARIES: &str = "It needs OpenGL and the libraries of X11 or Wayland; on Debian and Ubuntu, \
libx11-xcb1 libxcursor1 libxi6 libxkbcommon-x11-0 libgl1 libgl1-mesa-dri.";
#[cfg(not(all(unix, not(target_os = "macos"))))]
const WINDOW_LIBRARIES: &str = "It needs a graphics driver with OpenGL.";

/// Returns when the window closes.
pub fn run(launch: Launch, size_points: Option<[f32; 2]>) -> Result<()> {
    let is_screenshot = launch.screenshot.is_some();
    // The app is made first, so that it fetches while the window opens.
    let app = App::new(launch)?;
    let layout = &app.state.preferences.layout;
    let remembered = layout.size_points.map(|size| [0, 1].map(|n| f32::from(size[n]).max(MIN_WINDOW_POINTS[n])));
    let viewport = ViewportBuilder::default()
        .with_title("Barrierscope")
        .with_app_id("barrierscope")
        .with_icon(eframe::icon_data::from_png_bytes(include_bytes!("../../assets/icon/barrierscope-256.png"))?)
        .with_inner_size(size_points.or(remembered).unwrap_or(USUAL_WINDOW_POINTS))
        .with_maximized(layout.is_maximized && size_points.is_none())
        .with_min_inner_size(MIN_WINDOW_POINTS)
        .with_clamp_size_to_monitor_size(!is_screenshot)
        .with_drag_and_drop(true);
    let screenshot_outcome = app.screenshot_outcome();
    // There are no gradients to dither, and without a GPU every pixel costs.
    open(app, eframe::NativeOptions { viewport, dithering: false, ..Default::default() })
        .map_err(|cause| anyhow!(explain(&cause)))?;
    screenshot_outcome.map_or(Ok(()), |outcome| outcome.result())
}

/// The window's libraries are loaded as it opens, and some of the code that does that panics when one is missing.
fn open(app: App, options: eframe::NativeOptions) -> Result<(), String> {
    let (has_opened, usual_hook) = (Arc::new(AtomicBool::new(false)), panic::take_hook());
    let (opening_thread, for_hook) = (std::thread::current().id(), has_opened.clone());
    panic::set_hook(Box::new(move |info| {
        if for_hook.load(Ordering::Relaxed) || std::thread::current().id() != opening_thread {
            usual_hook(info);
        }
    }));
    let attach = |creation: &eframe::CreationContext<'_>| {
        has_opened.store(true, Ordering::Relaxed);
        Ok(Box::new(app.attach(&creation.egui_ctx)) as Box<dyn eframe::App>)
    };
    match panic::catch_unwind(AssertUnwindSafe(|| eframe::run_native("Barrierscope", options, Box::new(attach)))) {
        Ok(outcome) => outcome.map_err(|error| error.to_string()),
        Err(panic) if has_opened.load(Ordering::Relaxed) => panic::resume_unwind(panic),
        Err(panic) => Err(panic_message(&*panic)),
    }
}

fn explain(error: &str) -> String {
    // winit starts its messages with the place in its own source.
    let cause = error.rsplit_once(".rs:").and_then(|(_, rest)| rest.split_once(": ")).map_or(error, |(_, cause)| cause);
    // glutin's own words are a page of its configuration.
    let cause = if cause.contains("glutin") { "OpenGL is not available" } else { cause };
    let advice = if cause.contains("DISPLAY") || cause.contains("X server") {
        "Start it from a desktop, or under xvfb-run."
    } else {
        WINDOW_LIBRARIES
    };
    format!("Cannot open a window: {}. {advice} {WITHOUT_A_WINDOW}", cause.trim_end_matches('.'))
}
