//! What is saved of connections and watched jobs, also when several windows share the settings.

use barrierscope::flink::ConnectionOptions;
use barrierscope::gui::Opening;
use barrierscope::store::{SavedConnection, Settings, SettingsFile};
use eframe::egui::Key;
use tempfile::TempDir;

use crate::support::Answers;
use crate::support::fake_flink::FakeFlink;
use crate::support::window::Window;

fn file(window: &Window) -> SettingsFile {
    SettingsFile::in_folder(window.folder.path())
}

fn saved(window: &Window) -> Vec<SavedConnection> {
    file(window).load().unwrap().connections
}

fn watched_names(window: &Window) -> Vec<String> {
    saved(window).into_iter().flat_map(|connection| connection.watched).map(|job| job.name).collect()
}

fn second_window(first: &Window) -> Window {
    Window::launch_in(first.folder.clone(), Opening::Nothing)
}

/// Both have the connection "prod", to a cluster that runs "orders" and "payments".
fn two_windows_on_one_cluster() -> (FakeFlink, Window, Window) {
    let mut answers = Answers::of("healthy-2.3.0");
    let mut other = answers.with_job_id(&"b".repeat(32));
    other.at("")["name"] = "payments".into();
    let mut listed = other.by_path.remove("/jobs/overview").unwrap()["jobs"][0].take();
    listed["name"] = "payments".into();
    answers.by_path.extend(other.by_path);
    answers.by_path.get_mut("/jobs/overview").unwrap()["jobs"].as_array_mut().unwrap().push(listed);
    let (flink, mut first) = (FakeFlink::serve(answers), Window::launch(Opening::Nothing));
    first.add_connection("prod", &flink.url());
    first.wait_until("the connection in the file", |window| saved(window).len() == 1 && window.shows("payments, "));
    let mut second = second_window(&first);
    second.wait_for("payments, ");
    (flink, first, second)
}

fn stop_watching(window: &mut Window, job: &str) {
    window.node(job).click_secondary();
    window.settle();
    window.click("Stop watching");
}

fn paste(window: &mut Window, address: &str) {
    window.type_into("Address of Flink", address);
    window.press(Key::Enter);
    window.wait_for("Healthy: ");
}

#[test]
fn each_window_adds_and_removes_only_its_own_watched_jobs() {
    let (_flink, mut first, mut second) = two_windows_on_one_cluster();
    first.click("orders, ");
    first.wait_until("orders in the file", |window| watched_names(window) == ["orders"]);
    second.click("payments, ");
    second.wait_until("payments in the file", |window| watched_names(window).contains(&"payments".to_owned()));
    assert_eq!(watched_names(&second), ["orders", "payments"]);

    stop_watching(&mut second, "payments, ");
    second.click("orders, ");
    stop_watching(&mut second, "orders, ");
    drop(second);
    assert_eq!(watched_names(&first.restart()), ["orders"]);
}

#[test]
fn an_edit_keeps_what_another_window_has_set_watched_and_put_in_the_keyring() {
    let (_flink, mut first, mut second) = two_windows_on_one_cluster();
    first.click("Edit…");
    first.type_into("Name", "production");
    first.click("Save");
    first.click("orders, ");
    first.wait_until("orders in the file", |window| watched_names(window) == ["orders"]);
    file(&first).update(|settings| settings.connections[0].options.keyring_entry = "theirs".to_owned()).unwrap();

    second.click("Edit…");
    second.click("Actions");
    second.click("Allow actions");
    second.click("Save");
    second.wait_for("The connection is saved as production");
    drop(second);
    let [SavedConnection { name, options, watched, .. }] = &saved(&first)[..] else { panic!("{:?}", saved(&first)) };
    assert_eq!((name.as_str(), options.keyring_entry.as_str(), watched.len()), ("production", "theirs", 1));
    assert!(options.allows_actions);
}

#[test]
fn connections_of_one_name_from_two_windows_are_both_kept() {
    let clusters = ["healthy-2.3.0", "healthy-1.15.4"].map(FakeFlink::of);
    let mut first = Window::launch(Opening::Nothing);
    let mut second = second_window(&first);
    first.add_connection("prod", &clusters[0].url());
    first.wait_until("its job in the file", |window| watched_names(window).len() == 1);
    second.add_connection("prod", &clusters[1].url());
    second.wait_for("The connection is saved as prod (2)");
    let names_and_urls =
        |window: &Window| saved(window).into_iter().map(|c| (c.name, c.url)).collect::<Vec<(String, String)>>();
    let firsts = ("prod".to_owned(), clusters[0].url());
    assert_eq!(names_and_urls(&second), [firsts.clone(), ("prod (2)".to_owned(), clusters[1].url())]);

    second.wait_for("Bar of");
    second.click("prod (2), ");
    second.click("Remove…");
    second.click("Remove");
    drop(second);
    assert_eq!((names_and_urls(&first), watched_names(&first).len()), (vec![firsts], 1));
}

#[test]
fn a_new_url_does_not_take_over_the_secrets_that_another_window_stored() {
    let connection = |id: &str, url: &str, keyring_entry: &str| SavedConnection {
        id: id.to_owned(),
        name: "prod".to_owned(),
        url: url.to_owned(),
        options: ConnectionOptions { keyring_entry: keyring_entry.to_owned(), ..Default::default() },
        watched: Vec::new(),
    };
    let (known, moved) = (connection("1", "http://a", ""), connection("2", "http://b", ""));
    let mut untouched = Settings { connections: vec![known.clone()], ..Settings::default() };
    untouched.put_connection(Some(&known), moved.clone());
    assert_eq!(untouched.connections, std::slice::from_ref(&moved));

    let theirs = connection("1", "http://a", "theirs");
    let mut touched = Settings { connections: vec![theirs.clone()], ..Settings::default() };
    touched.put_connection(Some(&known), moved.clone());
    assert_eq!(touched.connections, [theirs, SavedConnection { name: "prod (2)".to_owned(), ..moved }]);
}

#[test]
fn changes_that_are_made_at_the_same_moment_all_reach_the_file() {
    let folder = TempDir::new().unwrap();
    let file = SettingsFile::in_folder(folder.path());
    let add = || {
        let connection = SavedConnection { id: SavedConnection::new_id(), ..Default::default() };
        file.update(|settings| settings.put_connection(None, connection)).unwrap();
    };
    std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(|| (0..10).for_each(|_| add())))));
    assert_eq!(file.load().unwrap().connections.len(), 40);
}

#[test]
fn a_pasted_address_is_saved_once_and_recorded_again_at_the_next_start() {
    let (flink, mut first) = (FakeFlink::of("healthy-2.3.0"), Window::launch(Opening::Nothing));
    let mut second = second_window(&first);
    paste(&mut first, &flink.url());
    paste(&mut second, &format!("{}/#/overview", flink.url()));
    drop(second);
    let mut window = first.restart();
    window.wait_for("Live, recording");
    assert_eq!((saved(&window).len(), watched_names(&window)), (1, vec!["orders".to_owned()]));
}

#[test]
fn the_credentials_in_a_pasted_address_stay_out_of_the_settings() {
    let (flink, mut window) = (FakeFlink::of("healthy-2.3.0"), Window::launch(Opening::Nothing));
    paste(&mut window, &format!("{}/?signature=leak1", flink.url().replace("://", "://leak2:leak3@")));
    window.wait_until("its job in the file", |window| watched_names(window) == ["orders"]);
    window.wait_until("the keyring's answer", |window| {
        window.shows("The secrets last only until you quit") || !saved(window)[0].options.keyring_entry.is_empty()
    });
    let text = std::fs::read_to_string(window.folder.path().join("settings.json")).unwrap();
    assert!(text.contains(&flink.url()) && !text.contains("leak"), "{text}");
    // Where there is a keyring, this takes them out of it again.
    window.click("127.0.0.1");
    window.click("Remove…");
    window.click("Remove");
    window.wait_until("its removal", |window| saved(window).is_empty() && window.shows("keyring"));
}
