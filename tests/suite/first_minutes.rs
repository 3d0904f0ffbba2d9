//! What a new user meets, and what the window remembers for them.

use barrierscope::gui::Opening;
use barrierscope::store::SettingsFile;
use eframe::egui::{Key, pos2};

use crate::support::capture;
use crate::support::fake_flink::FakeFlink;
use crate::support::shell::Shell;
use crate::support::window::Window;

#[test]
fn a_pasted_address_opens_its_job() {
    let (flink, mut window) = (FakeFlink::of("hot-key-2.3.0"), Window::launch(Opening::Nothing));
    window.wait_for("Try the demo");
    window.type_into("Address of Flink", "ftp://x");
    window.click("Connect");
    window.wait_for("uses http or https");
    window.type_into("Address of Flink", &format!(" {}/#/overview ", flink.url().replace("http://", "")));
    window.press(Key::Enter);
    window.wait_for("Data skew: aggregate subtask 5");
}

#[test]
fn the_open_file_its_tab_and_the_panels_are_there_after_a_restart() {
    let mut window = Window::on_file(&capture("hot-key-2.3.0"));
    window.click("Graph");
    window.wait_for("subtask 0 | running");
    let before = window.rect("Over time");
    let edge = pos2(900.0, before.top() - 15.0);
    window.harness.hover_at(edge);
    window.harness.drag_at(edge);
    window.settle();
    window.harness.hover_at(pos2(edge.x, edge.y + 200.0));
    window.settle();
    window.harness.drop_at(pos2(edge.x, edge.y + 200.0));
    window.settle();
    let dragged = window.rect("Over time");
    assert!(dragged.top() > before.top() + 190.0);

    let mut window = window.restart();
    window.wait_for("subtask 0 | running");
    assert_eq!(window.rect("Over time"), dragged);
    assert_eq!(SettingsFile::in_folder(window.folder.path()).load().unwrap().layout.size_points, Some([1_600, 1_200]));
}

#[test]
fn the_menu_reaches_a_tab_and_a_dialog() {
    let mut window = Window::on_file(&capture("hot-key-2.3.0"));
    for (menu, item, shows) in
        [("Go", "Exceptions", "No exceptions"), ("File", "Recording options…", "Every watched job is recorded")]
    {
        window.click("Menu");
        window.click(menu);
        window.click(item);
        window.wait_for(shows);
    }
}

#[test]
fn the_man_page_and_the_completions_know_every_command() {
    let shell = Shell::new();
    for what in ["man", "bash", "zsh", "fish", "powershell"] {
        let text = shell.output(&["--generate", what]);
        assert!(
            ["snapshot", "record", "check", "compare", "export", "duration", "cacert"]
                .iter()
                .all(|word| text.contains(word)),
            "{what}"
        );
    }
}
