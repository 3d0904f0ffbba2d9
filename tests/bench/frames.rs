//! CPU time per frame: input, layout and tessellation, without the GPU.
//!
//! Usage: `cargo bench --bench frames -- SOURCE`. `tests/bench/run.py` supplies large sources.

use std::time::{Duration, Instant};

use anyhow::{Context as _, Result};
use barrierscope::gui::{App, Launch, Opening};
use barrierscope::store::{Settings, SettingsFile};
use barrierscope::watch::Source;
use eframe::App as _;
use eframe::egui::{
    Context, Event, Key, Modifiers, MouseWheelSource, MouseWheelUnit, PointerButton, Pos2, RawInput, Rect, Shape,
    TouchPhase, pos2, vec2,
};

const FRAMES: usize = 1_000;
const LOAD_PATIENCE: Duration = Duration::from_secs(120);
/// Within the timeline's bars, in a 1600 by 1000 window.
const ON_THE_BARS: Pos2 = pos2(900.0, 640.0);

struct Window {
    app: App,
    ctx: Context,
    frames: u32,
    /// What the last frame showed, and where.
    texts: Vec<(String, Pos2)>,
}

impl Window {
    fn open(opening: Opening, folder: &std::path::Path) -> Result<Self> {
        let (ctx, settings_file) = (Context::default(), SettingsFile::in_folder(folder));
        let launch = Launch::new(opening, settings_file);
        let mut window = Self { app: App::new(launch)?.attach(&ctx), ctx, frames: 0, texts: Vec::new() };
        window.wait_for("subtask ")?;
        Ok(window)
    }

    fn frame(&mut self, events: Vec<Event>) -> Duration {
        self.frames += 1;
        let screen_rect = Some(Rect::from_min_size(Pos2::ZERO, vec2(1_600.0, 1_000.0)));
        let input = RawInput { events, screen_rect, time: Some(f64::from(self.frames) / 60.0), ..RawInput::default() };
        let (mut frame, start) = (eframe::Frame::_new_kittest(), Instant::now());
        let mut output = self.ctx.run_ui(input, |ui| {
            self.app.logic(ui.ctx(), &mut frame);
            self.app.ui(ui, &mut frame);
        });
        let laid_out = start.elapsed();
        output.textures_delta.clear();
        let text = |shape: &Shape| {
            if let Shape::Text(text) = shape {
                Some((text.galley.text().to_owned(), text.visual_bounding_rect().center()))
            } else {
                None
            }
        };
        self.texts = output.shapes.iter().filter_map(|clipped| text(&clipped.shape)).collect();
        let start = Instant::now();
        std::hint::black_box(self.ctx.tessellate(output.shapes, output.pixels_per_point));
        laid_out + start.elapsed()
    }

    fn find(&self, text: &str) -> Option<Pos2> {
        self.texts.iter().rfind(|(shown, _)| shown.trim() == text.trim()).map(|&(_, at)| at)
    }

    fn wait_for(&mut self, text: &str) -> Result<Pos2> {
        let start = Instant::now();
        while self.find(text).is_none() && start.elapsed() < LOAD_PATIENCE {
            self.frame(Vec::new());
            std::thread::sleep(Duration::from_millis(2));
        }
        self.find(text).with_context(|| format!("the window never showed {text:?}"))
    }

    /// Returns the slowest of the frames that the click caused.
    fn click(&mut self, text: &str) -> Result<Duration> {
        let pos = self.wait_for(text)?;
        let button = |pressed: bool| Event::PointerButton {
            pos,
            button: PointerButton::Primary,
            pressed,
            modifiers: Modifiers::NONE,
        };
        let frames = [
            vec![Event::PointerMoved(pos)],
            vec![button(true)],
            vec![button(false)],
            Vec::new(),
            Vec::new(),
            Vec::new(),
        ];
        Ok(frames.into_iter().map(|events| self.frame(events)).max().unwrap_or_default())
    }

    fn measure(&mut self, name: &str, events: impl Fn(usize) -> Vec<Event>) {
        let mut times: Vec<Duration> = (0..FRAMES).map(|n| self.frame(events(n))).collect();
        times.sort_unstable();
        println!("| {name} | {:.2} ms | {:.2} ms |", millis(times[FRAMES / 2]), millis(times[FRAMES * 99 / 100]));
    }
}

fn millis(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1e3
}

fn hover(n: usize) -> Vec<Event> {
    vec![Event::PointerMoved(ON_THE_BARS + vec2((n * 7 % 400) as f32, (n * 13 % 320) as f32))]
}

/// Three rows a frame, with the tooltip open.
fn scroll(_: usize) -> Vec<Event> {
    let wheel = Event::MouseWheel {
        unit: MouseWheelUnit::Point,
        delta: vec2(0.0, -60.0),
        phase: TouchPhase::Move,
        source: MouseWheelSource::Unknown,
        modifiers: Modifiers::NONE,
    };
    vec![Event::PointerMoved(ON_THE_BARS), wheel]
}

fn zoom(n: usize) -> Vec<Event> {
    vec![Event::PointerMoved(ON_THE_BARS), Event::Zoom(if n % 100 < 50 { 1.05 } else { 1.0 / 1.05 })]
}

fn press(key: Key) -> Vec<Event> {
    [true, false]
        .map(|pressed| Event::Key { key, physical_key: None, pressed, repeat: false, modifiers: Modifiers::NONE })
        .into()
}

fn main() -> Result<()> {
    let wide = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/captures/wide-2.3.0.json.gz").to_owned();
    let source = Source::parse(
        &std::env::args().skip(1).find(|argument| argument != "--bench").unwrap_or(wide),
        &Settings::default(),
    )?;
    let folder = tempfile::tempdir()?;

    let mut window = Window::open(Opening::Source(source.clone()), folder.path())?;
    println!("| Frame | Median | p99 |\n|---|---|---|");
    window.measure("Hover", hover);
    window.measure("Scroll", scroll);
    window.measure("Zoom", zoom);
    let mut once: Vec<(&str, Duration)> = Vec::new();
    for (name, list, choice) in
        [("Sort", "Slowest first", "Most async first"), ("Regroup", "By operator", "By TaskManager")]
    {
        window.click(list)?;
        once.push((name, window.click(choice)?));
    }
    window.click("Table")?;
    window.measure("Scroll the table", scroll);
    window.click("Filter subtasks")?;
    once.push(("Filter", window.frame(vec![Event::Text("e".to_owned())])));
    window.frame(press(Key::Escape));
    window.click("Summary")?;
    window.measure("Hover in Summary", hover);
    window.click("Heatmap")?;
    window.wait_for("write-db")?;
    window.measure("Hover in Heatmap", hover);

    let mut window = Window::open(Opening::Comparison([source.clone(), source]), folder.path())?;
    window.measure("Scroll in Compare", scroll);
    println!("\n| Once | Slowest frame |\n|---|---|");
    for (name, time) in once {
        println!("| {name} | {:.1} ms |", millis(time));
    }
    Ok(())
}
