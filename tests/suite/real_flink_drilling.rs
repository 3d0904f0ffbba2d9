//! From a finding to the machine, and acting on it: through the real UI, on real Flink.

use eframe::egui::{Key, Modifiers};
use serde_json::Value;

use crate::support::lab::Lab;
use crate::support::relay::Relay;
use crate::support::window::Window;

const CHINESE_NAME: &str = "订单 汇总";

fn number(cell: &str) -> u64 {
    cell.replace(',', "").parse().unwrap_or(0)
}

fn hot_key_is_one_click_from_its_records(window: &mut Window, lab: &Lab) {
    let banner = window.wait_for("Data skew: aggregate subtask ");
    let index: usize = banner.split("subtask ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap();
    window.click(&format!("aggregate subtask {index}"));
    let records_in = |window: &Window| -> Vec<u64> {
        window.texts(" | running | tm-").iter().map(|row| number(row.split(" | ").nth(4).unwrap())).collect()
    };
    window.wait_until("the skew", |window| {
        let counts = records_in(window);
        counts.len() == 6
            && counts.iter().enumerate().all(|(n, &count)| n == index || (count > 0 && counts[index] > 2 * count))
    });
    let vertex = lab.get("")["vertices"][1]["id"].clone();
    let by_flink =
        lab.get(&format!("/vertices/{}", vertex.as_str().unwrap()))["subtasks"][index]["metrics"]["read-records"]
            .as_u64()
            .unwrap();
    assert!(records_in(window)[index] <= by_flink);
    window.wait_for("Operator aggregate, bottleneck");

    window.click("Flame graph");
    window.click("Sample");
    window.wait_for("Sampled until");
    window.type_into("Search frames", "LabJob$Work");
    window.wait_for("Frame LabJob$Work.flatMap");
}

fn the_log_opens_at_a_bar(window: &mut Window) {
    window.click("Checkpoints");
    window.wait_for("Bar of aggregate");
    window.node("Bar of aggregate").hover();
    window.settle();
    window.node("Bar of aggregate").click_secondary();
    window.settle();
    window.click("Log during all of it");
    window.wait_for("its times are in UTC");
    window.wait_until("the moment", |window| window.shows(" during subtask ") || window.shows("before that time"));
    window.press_with(Modifiers::ALT, Key::ArrowLeft);
}

fn act(window: &mut Window, action: &str, confirm: &str, result: &str) -> String {
    window.go_to(action);
    window.click(confirm);
    window.wait_for(result)
}

fn stop_and_resubmit(window: &mut Window, lab: &mut Lab) {
    let saved = act(window, "Stop with a savepoint", "Stop the job", "The savepoint is ");
    window.click("Submit a JAR from it…");
    window.type_into("JAR", &lab.order("jar"));
    let stages = "name=orders;rate=50 name=aggregate;edge=key;state=8000 name=write-db";
    window.type_into("Arguments", &format!("'{CHINESE_NAME}' -Dexecution.checkpointing.interval=2s {stages}"));
    window.type_into("Parallelism", "6");
    window.click("Submit");
    lab.job_id = window.wait_for("Submitted as job ")["Submitted as job ".len()..].replace('.', "");
    window.click("Open the job");
    window.wait_for(&lab.job_id[..8]);
    window.wait_until("the restore", |_| {
        lab.get("")["state"] == "RUNNING" && !lab.get("/checkpoints")["latest"]["restored"].is_null()
    });
    assert_eq!(lab.get("")["name"], CHINESE_NAME);
    assert_eq!(
        lab.get("/checkpoints")["latest"]["restored"]["external_path"],
        Value::from(&saved["The savepoint is ".len()..])
    );
    window.wait_until("a checkpoint", |_| lab.get("/checkpoints")["counts"]["completed"] != 0);

    assert!(act(window, "Trigger a checkpoint", "Trigger", " has completed.").starts_with("Checkpoint "));
    window.click("Close");
    window.go_to("Cancel the job");
    assert!(window.shows("State will be lost") && window.shows(&format!("Job {CHINESE_NAME} ({})", lab.job_id)));
    window.click("Cancel the job");
    window.wait_for("The job is now CANCELED.");
    window.click("Close");
}

fn open_new(window: &mut Window, lab: &mut Lab, scenario: &str) {
    lab.job_id = lab.submit(scenario);
    window.go_to("lab cluster");
    window.wait_for(&format!(" | {}", lab.job_id));
    let row = window.texts(&format!(" | {}", lab.job_id)).remove(0);
    window.click(row.split(" | ").take(3).collect::<Vec<&str>>().join(" | ").as_str());
    window.press(Key::Num1);
    window.move_pointer_away();
}

fn drill_and_act(version: &str) {
    let mut lab = Lab::start("hot-key", &["--seconds", "900", "--flink", version]);
    let (relay, mut window) = (Relay::to(&lab.url), Window::launch(barrierscope::gui::Opening::Nothing));
    window.add_connection("lab", &relay.url);
    hot_key_is_one_click_from_its_records(&mut window, &lab);
    the_log_opens_at_a_bar(&mut window);

    for (action, confirm) in [
        ("Trigger a", "Trigger"),
        ("Take a savepoint", "Take the savepoint"),
        ("Stop with", "Stop the job"),
        ("Cancel the job", "Cancel the job"),
    ] {
        window.press(Key::Escape);
        act(&mut window, action, confirm, "Actions are off for this connection");
        assert!(!window.is_enabled(confirm));
    }
    assert_eq!(relay.methods(), ["GET".to_owned()].into());
    window.allow_actions();
    stop_and_resubmit(&mut window, &mut lab);

    open_new(&mut window, &mut lab, "stuck-subtask");
    window.wait_for("Stuck subtask: write-db subtask 2");
    window.click("Its stack");
    window.wait_for("Sampled until");
    window.type_into("Search frames", "LabJob$Work");
    window.wait_for("Frame LabJob$Work.flatMap");
    window.click("Thread dump");
    window.wait_for("Stack of write-db (3/6)");
    assert!(window.wait_for("LabJob$Work.flatMap(").starts_with("Marked: "));
    act(&mut window, "Cancel the job", "Cancel the job", "The job is now CANCELED.");
    window.click("Close");

    open_new(&mut window, &mut lab, "storage-errors");
    window.wait_for("Storage errors: ");
    window.click("Find the cause in the log");
    assert!(window.wait_for(" failed: ").contains("java.io.IOException: 503 Slow Down: the object store refused"));
    window.wait_for("Declined by aggregate subtask ");
}

#[test]
fn from_each_finding_to_the_machine_on_flink_2_3() {
    drill_and_act("2.3.0");
}

#[test]
fn from_each_finding_to_the_machine_on_flink_1_20() {
    drill_and_act("1.20.3");
}
