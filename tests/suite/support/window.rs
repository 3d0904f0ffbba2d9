//! Drives the real UI through its accessibility tree, as a user would with a mouse.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use barrierscope::flink::Address;
use barrierscope::gui::{App, Launch, Opening};
use barrierscope::store::SettingsFile;
use barrierscope::watch::Source;
use eframe::egui::{Color32, Event, Key, Modifiers, OutputCommand, Rect, Role, Shape, pos2, vec2};
use egui_kittest::kittest::{NodeT, Queryable};
use egui_kittest::{Harness, Node};
use egui_system_font_provider::SystemFontProvider;
use tempfile::TempDir;

/// Only so that a failure ends. Nothing is asserted about speed.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Window {
    pub harness: Harness<'static, App>,
    /// Holds the settings, and is free for snapshots.
    pub folder: Arc<TempDir>,
    pub clipboard: String,
}

fn text_of(node: &Node<'_>) -> String {
    let node = node.accesskit_node();
    let text = if node.role() == Role::ComboBox { node.value() } else { node.label().or(node.value()) };
    text.filter(|_| node.role() != Role::TextRun).unwrap_or_default().replace('\u{a0}', " ")
}

impl Window {
    pub fn launch(opening: Opening) -> Self {
        Self::launch_in(Arc::new(TempDir::new().unwrap()), opening)
    }

    pub fn on_file(path: &Path) -> Self {
        let mut window = Self::launch(Opening::Source(Source::File(path.to_owned())));
        window.wait_for("Bar of");
        window
    }

    pub fn on_url(url: &str) -> Self {
        Self::launch(Opening::Source(Source::Cluster {
            saved_as: None,
            target: Box::new(url.parse::<Address>().unwrap().into()),
        }))
    }

    pub fn launch_in(folder: Arc<TempDir>, opening: Opening) -> Self {
        let launch = Launch::new(opening, SettingsFile::in_folder(folder.path()));
        let harness = Harness::builder()
            .with_size([1_600.0, 1_200.0])
            .with_context_setup(|ctx| ctx.add_font_provider(Arc::new(SystemFontProvider::new())))
            .build_eframe(|creation| App::new(launch).unwrap().attach(&creation.egui_ctx));
        Self { harness, folder, clipboard: String::new() }
    }

    pub fn resize(&mut self, size_points: [f32; 2]) {
        self.harness.set_size(size_points.into());
        self.settle();
    }

    /// Each text as it is painted, which may be shorter than what it is announced as, with its place.
    pub fn painted(&self) -> Vec<(String, Rect)> {
        let text = |shape: &Shape| {
            let Shape::Text(text) = shape else { return None };
            Some((text.galley.rows.iter().map(|row| row.text()).collect(), text.visual_bounding_rect()))
        };
        self.harness.output().shapes.iter().filter_map(|clipped| text(&clipped.shape)).collect()
    }

    /// As [`Self::wait_for`], with the pointer moving a little on `place` meanwhile, as a reader's does.
    #[track_caller]
    pub fn wait_while_pointing_at(&mut self, place: &str, part: &str) {
        let mut nudges = [0.5, -0.5].into_iter().cycle();
        let center = self.rect(place).center();
        let has_come = super::wait_until(|| {
            self.harness.hover_at(center + vec2(nudges.next().unwrap(), 0.0));
            self.harness.step();
            self.shows(part)
        });
        assert!(has_come, "never saw {part:?} in {:#?}", self.texts(""));
    }

    /// Quits, and starts again with the same settings.
    pub fn restart(self) -> Self {
        drop(self.harness);
        Self::launch_in(self.folder, Opening::Nothing)
    }

    pub fn settle(&mut self) {
        for _ in 0..4 {
            self.harness.step();
            for command in &self.harness.output().platform_output.commands {
                if let OutputCommand::CopyText(text) = command {
                    self.clipboard.clone_from(text);
                }
            }
        }
    }

    fn nodes(&self) -> impl Iterator<Item = (String, Node<'_>)> {
        self.harness.query_all_by(|_| true).map(|node| (text_of(&node), node)).filter(|(text, _)| !text.is_empty())
    }

    /// Every text on screen that contains `part`, in the order in which they were drawn.
    pub fn texts(&self, part: &str) -> Vec<String> {
        self.nodes().map(|(text, _)| text).filter(|text| text.contains(part)).collect()
    }

    pub fn shows(&self, part: &str) -> bool {
        !self.texts(part).is_empty()
    }

    #[track_caller]
    pub fn wait_until(&mut self, what: &str, is_done: impl Fn(&Self) -> bool) {
        let start = Instant::now();
        loop {
            self.settle();
            if is_done(self) {
                return;
            }
            assert!(start.elapsed() < PATIENCE, "never saw {what:?} in {:#?}", self.texts(""));
            std::thread::sleep(Duration::from_millis(40));
        }
    }

    /// Returns the first text that contains `part`.
    #[track_caller]
    pub fn wait_for(&mut self, part: &str) -> String {
        self.wait_until(part, |window| window.shows(part));
        self.texts(part).remove(0)
    }

    /// The topmost widget with exactly this text, or else the first whose text starts with it.
    #[track_caller]
    pub fn node(&self, text: &str) -> Node<'_> {
        let exact = self.nodes().filter(|(found, _)| found == text).last();
        let node = exact.or_else(|| self.nodes().find(|(found, _)| found.starts_with(text)));
        node.unwrap_or_else(|| panic!("no {text:?} in {:#?}", self.texts(""))).1
    }

    #[track_caller]
    pub fn rect(&self, text: &str) -> Rect {
        self.node(text).rect()
    }

    #[track_caller]
    pub fn is_enabled(&self, text: &str) -> bool {
        !self.node(text).accesskit_node().is_disabled()
    }

    /// The colours of the dots and boxes that lie within `rect`.
    pub fn fills(&self, rect: Rect) -> Vec<Color32> {
        fn fills_of(shape: &Shape, within: Rect) -> Vec<Color32> {
            match shape {
                Shape::Vec(shapes) => shapes.iter().flat_map(|shape| fills_of(shape, within)).collect(),
                Shape::Circle(circle) if within.contains(circle.center) => vec![circle.fill],
                Shape::Rect(shape) if within.contains_rect(shape.rect) => vec![shape.fill],
                _ => Vec::new(),
            }
        }
        self.harness.output().shapes.iter().flat_map(|clipped| fills_of(&clipped.shape, rect.expand(1.0))).collect()
    }

    #[track_caller]
    pub fn click(&mut self, text: &str) {
        self.node(text).click();
        self.settle();
    }

    /// Opens the drop-down list that shows `current`, and picks `wanted`.
    #[track_caller]
    pub fn choose(&mut self, current: &str, wanted: &str) {
        self.click(current);
        self.click(wanted);
    }

    #[track_caller]
    pub fn hover(&mut self, text: &str) {
        self.node(text).hover();
        self.settle();
    }

    pub fn move_pointer_away(&mut self) {
        self.harness.hover_at(pos2(20.0, 600.0));
        self.settle();
    }

    /// Replaces what the field holds.
    #[track_caller]
    pub fn type_into(&mut self, field: &str, text: &str) {
        let is_field = |(found, node): &(String, Node<'_>)| {
            found.starts_with(field)
                && matches!(
                    node.accesskit_node().role(),
                    Role::TextInput | Role::PasswordInput | Role::MultilineTextInput
                )
        };
        self.nodes().find(is_field).unwrap_or_else(|| panic!("no field {field:?}")).1.click();
        self.settle();
        self.harness.key_press_modifiers(Modifiers::COMMAND, Key::A);
        self.harness.key_press(Key::Backspace);
        self.harness.event(Event::Text(text.to_owned()));
        self.settle();
    }

    pub fn press(&mut self, key: Key) {
        self.harness.key_press(key);
        self.settle();
    }

    pub fn press_with(&mut self, modifiers: Modifiers, key: Key) {
        self.harness.key_press_modifiers(modifiers, key);
        self.settle();
    }

    /// Through the command palette.
    pub fn go_to(&mut self, name: &str) {
        self.press_with(Modifiers::COMMAND, Key::K);
        self.harness.event(Event::Text(name.to_owned()));
        self.settle();
        self.press(Key::Enter);
    }

    /// In the menu or the dialog of an action, while actions are off.
    pub fn allow_actions(&mut self) {
        self.click("Edit connection…");
        self.click("Allow actions");
        self.click("Save");
    }

    pub fn add_connection(&mut self, name: &str, url: &str) {
        self.click("Connections: Add connection…");
        self.type_into("URL", url);
        self.type_into("Name", name);
        self.click("Save");
        self.move_pointer_away();
    }

    /// Saves into [`Self::folder`].
    pub fn save_snapshot(&mut self, name: &str) {
        self.click("Save snapshot…");
        self.type_into("Path", self.folder.path().join(name).to_str().unwrap());
        self.click("Save");
    }

    /// The ids in the history table, from the top.
    pub fn history_ids(&self) -> Vec<i64> {
        self.texts(" | ").iter().filter_map(|row| row.split(" | ").next()?.parse().ok()).collect()
    }

    /// The names of the bars in view, from the top.
    pub fn bars(&self) -> Vec<String> {
        self.texts("Bar of ").iter().map(|bar| bar.replace("Bar of ", "")).collect()
    }

    /// One for each lane.
    pub fn bar_rects(&self, name: &str) -> Vec<Rect> {
        self.nodes()
            .filter(|(text, _)| text.strip_prefix("Bar of ") == Some(name))
            .map(|(_, node)| node.rect())
            .collect()
    }

    /// The five phases in the tooltip, in ms.
    pub fn hovered_phases_ms(&self) -> [u64; 5] {
        ["trigger", "align", "sync", "async", "ack"].map(|phase| {
            let rows = self.texts("% | ");
            let time = rows.iter().find_map(|row| row.strip_prefix(&format!("{phase} | "))?.split(" ms").next());
            time.unwrap_or_else(|| panic!("no {phase} in {rows:?}")).replace(',', "").parse().unwrap()
        })
    }
}
