//! A panic in the window's background work is reported, and nothing goes on waiting for it.

use std::time::Duration;

use barrierscope::gui::Opening;
use barrierscope::store::SettingsFile;
use wiremock::ResponseTemplate;

use crate::support::fake_flink::FakeFlink;
use crate::support::wait_until;
use crate::support::window::Window;

#[test]
fn a_dialog_stops_waiting_when_background_work_panics() {
    let (flink, mut window) = (FakeFlink::of("healthy-2.3.0"), Window::launch(Opening::Nothing));
    flink.state().fault = Some(("", ResponseTemplate::new(200).set_delay(Duration::from_secs(3_600))));
    window.click("Add connection…");
    window.type_into("URL", &flink.url());
    window.click("Test");
    window.wait_for("Testing…");
    window.harness.state().background.spawn(async { panic!("awaiting") });
    window.wait_for("stopped unexpectedly (awaiting)");
    assert!(!window.shows("Testing…"));

    window.harness.state().background.spawn_blocking(|| panic!("blocking"));
    window.wait_for("stopped unexpectedly (blocking)");
}

#[test]
fn a_computation_that_panics_ends_in_a_problem_and_a_notice() {
    let mut window = Window::launch(Opening::Nothing);
    let mut pending = window.harness.state().background.compute::<Result<(), String>>(|| panic!("computing"));
    window.wait_for("stopped unexpectedly (computing)");
    let mut outcome = None;
    assert!(wait_until(|| {
        outcome = pending.take();
        outcome.is_some()
    }));
    assert!(outcome.unwrap().unwrap_err().contains("(computing)"));
}

#[test]
fn the_settings_are_still_written_after_a_change_has_panicked() {
    let mut window = Window::launch(Opening::Nothing);
    let ui_thread = std::thread::current().id();
    window.harness.state_mut().change_settings(move |_| assert!(std::thread::current().id() == ui_thread, "writing"));
    assert!(window.wait_for("stopped unexpectedly (writing)").starts_with("That change lasts only until you quit."));
    window.choose("Local", "UTC");
    assert!(SettingsFile::in_folder(window.restart().folder.path()).load().unwrap().utc);
}
