//! CPU time per frame: input, layout and tessellation, without the GPU.
//!
//! Usage: `cargo bench --bench frames -- SOURCE`. It prints names and milliseconds, which `tests/bench/run.py` lays out.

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
const SETTLING_FRAMES: usize = 60;
const STEPS: usize = 5;
const LOAD_PATIENCE: Duration = Duration::from_secs(120);
/// Within the timeline's bars, in a 1600 by 1000 window.
const ON_THE_BARS: Pos2 = pos2(900.0, 660.0);
const ON_THE_UPPER_CARD: Pos2 = pos2(900.0, 385.0);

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
        window.settle();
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

    /// Lets background work end. Returns the slowest frame meanwhile.
    fn settle(&mut self) -> Duration {
        let frames = (0..SETTLING_FRAMES).inspect(|_| std::thread::sleep(Duration::from_millis(16)));
        frames.map(|_| self.frame(Vec::new())).max().unwrap_or_default()
    }

    /// Prints the p99 of the gesture and the place for which it is worst.
    fn measure(&mut self, name: &str, places: &[Pos2]) {
        let mut worst = Duration::ZERO;
        for (&at, gesture) in places.iter().flat_map(|at| [hover, scroll, zoom].map(|gesture| (at, gesture))) {
            let mut times: Vec<Duration> = (0..FRAMES).map(|n| self.frame(gesture(at, n))).collect();
            times.sort_unstable();
            worst = worst.max(times[FRAMES * 99 / 100]);
        }
        println!("{name}\t{:.2}", millis(worst));
    }
}

fn millis(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1e3
}

fn hover(at: Pos2, n: usize) -> Vec<Event> {
    vec![Event::PointerMoved(at + vec2((n * 7 % 400) as f32, (n * 13 % 100) as f32))]
}

/// Three rows a frame, down and then up, with any tooltip open.
fn scroll(at: Pos2, n: usize) -> Vec<Event> {
    let wheel = Event::MouseWheel {
        unit: MouseWheelUnit::Point,
        delta: vec2(0.0, if n < FRAMES / 2 { -60.0 } else { 60.0 }),
        phase: TouchPhase::Move,
        source: MouseWheelSource::Unknown,
        modifiers: Modifiers::NONE,
    };
    vec![Event::PointerMoved(at), wheel]
}

fn zoom(at: Pos2, n: usize) -> Vec<Event> {
    vec![Event::PointerMoved(at), Event::Zoom(if n % 100 < 50 { 1.0 / 1.05 } else { 1.05 })]
}

fn press(key: Key) -> Vec<Event> {
    [true, false]
        .map(|pressed| Event::Key { key, physical_key: None, pressed, repeat: false, modifiers: Modifiers::NONE })
        .into()
}

/// Every tab that has something to scroll or point at, above and below.
fn measure_tabs(window: &mut Window) -> Result<()> {
    for (tab, key) in [
        ("Checkpoints", Key::Num1),
        ("Summary", Key::Num2),
        ("Heatmap", Key::Num3),
        ("Graph", Key::Num4),
        ("TaskManagers", Key::Num6),
        ("JobManager", Key::Num7),
    ] {
        let opening = window.frame(press(key)).max(window.settle());
        println!("{tab} opens\t{:.1}", millis(opening));
        window.measure(tab, &[ON_THE_UPPER_CARD, ON_THE_BARS]);
    }
    window.frame(press(Key::Num1));
    for (name, list, choice) in
        [("Sort", "Slowest first", "Most async first"), ("Regroup", "By operator", "By TaskManager")]
    {
        window.click(list)?;
        println!("{name}\t{:.1}", millis(window.click(choice)?));
    }
    window.click("Filter subtasks")?;
    println!("Filter\t{:.1}", millis(window.frame(vec![Event::Text("e".to_owned())]).max(window.settle())));
    window.frame(press(Key::Escape));

    let mut steps: Vec<Duration> = Vec::new();
    for _ in 0..STEPS {
        window.settle();
        let title = |window: &Window| {
            window.texts.iter().rfind(|(text, _)| text.starts_with("Checkpoint ")).map(|(text, _)| text.clone())
        };
        let (before, start) = (title(window), Instant::now());
        window.frame(press(Key::ArrowLeft));
        while title(window) == before && start.elapsed() < LOAD_PATIENCE {
            window.frame(Vec::new());
        }
        steps.push(start.elapsed());
    }
    println!("Step\t{:.1}", millis(steps.into_iter().max().unwrap_or_default()));
    window.click("Table")?;
    window.measure("Table of subtasks", &[ON_THE_BARS]);
    Ok(())
}

/// What only a cluster has.
fn measure_probes(window: &mut Window) -> Result<()> {
    for text in ["Graph", "Flame graph", "Sample"] {
        window.click(text)?;
    }
    window.wait_for("Sample again")?;
    window.measure("Flame graph", &[ON_THE_BARS]);
    for text in ["JobManager", "Logs", "Current log", "Download"] {
        window.click(text)?;
    }
    window.wait_for("Search the log")?;
    window.frame(press(Key::Home));
    window.measure("Log", &[ON_THE_BARS]);
    window.click("Search the log")?;
    let start = Instant::now();
    window.frame(vec![Event::Text("warn".to_owned())]);
    window.wait_for("Only these")?;
    println!("Search the log\t{:.1}", millis(start.elapsed()));
    Ok(())
}

fn main() -> Result<()> {
    let wide = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/captures/wide-2.3.0.json.gz").to_owned();
    let source = Source::parse(
        &std::env::args().skip(1).find(|argument| argument != "--bench").unwrap_or(wide),
        &Settings::default(),
    )?;
    let folder = tempfile::tempdir()?;
    let mut window = Window::open(Opening::Source(source.clone()), folder.path())?;
    if let Source::Cluster { .. } = source {
        return measure_probes(&mut window);
    }
    measure_tabs(&mut window)?;
    Window::open(Opening::Comparison([source.clone(), source]), folder.path())?
        .measure("Compare", &[ON_THE_BARS + vec2(0.0, 100.0)]);
    Ok(())
}
