//! A panic in the window's background work is reported, and nothing goes on waiting for it.

use barrierscope::gui::Opening;
use barrierscope::store::SettingsFile;

use crate::support::window::Window;

#[test]
fn work_that_panics_ends_in_a_problem_and_a_notice() {
    let mut window = Window::launch(Opening::Nothing);
    for doing in ["awaiting", "blocking"] {
        let background = &window.harness.state().state.background;
        let mut task = match doing {
            "awaiting" => background.ask::<Result<(), String>>(async { panic!("awaiting") }),
            _ => background.ask_blocking(|| panic!("blocking")),
        };
        window.wait_for(&format!("stopped unexpectedly ({doing})"));
        assert!(task.take_in_words().unwrap().unwrap_err().contains(doing));
    }
}

#[test]
fn work_starts_only_after_the_frame_and_not_once_nobody_waits_for_it() {
    let mut window = Window::launch(Opening::Nothing);
    let (background, (ran, runs)) = (window.harness.state().state.background.clone(), std::sync::mpsc::channel());
    let [_kept, dropped] = ["kept", "dropped"]
        .map(|name| (name, ran.clone()))
        .map(|(name, ran)| background.ask(async move { ran.send(name) }));
    drop(dropped);
    window.wait_until("the work's end", |_| !background.is_busy());
    assert_eq!(runs.try_iter().collect::<Vec<_>>(), ["kept"]);
}

#[test]
fn the_settings_are_still_written_after_a_change_has_panicked() {
    let mut window = Window::launch(Opening::Nothing);
    let ui_thread = std::thread::current().id();
    window
        .harness
        .state_mut()
        .state
        .preferences
        .change(move |_| assert!(std::thread::current().id() == ui_thread, "writing"));
    assert!(window.wait_for("stopped unexpectedly (writing)").starts_with("That change lasts only until you quit."));
    window.choose("Local time", "UTC");
    assert!(SettingsFile::in_folder(window.restart().folder.path()).load().unwrap().utc);
}
