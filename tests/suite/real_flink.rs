//! The whole job, through the real UI, on real Flink.

use std::time::Duration;

use barrierscope::analysis::events::gaps;
use barrierscope::gui::Opening;
use barrierscope::model::{Millis, Process};
use serde_json::Value;

use crate::support::lab::Lab;
use crate::support::nginx::Nginx;
use crate::support::shell::Shell;
use crate::support::window::Window;
use crate::support::{open, wait_until};

const CHECKPOINTS: i64 = 8;

/// Connects, hovers write-db's subtask 3, holds the tooltip against Flink's REST API, and saves a snapshot.
fn examine(window: &mut Window, name: &str, is_unaligned: bool) {
    let lab = Lab::start(&format!("slow-sink-{name}"), &["--seconds", "600"]);
    window.add_connection(name, &lab.url);
    window.wait_for(&format!("{name}, Flink 2.3.0"));
    window.wait_for(&lab.job_id[..8]);
    window.wait_until("enough checkpoints", |window| window.history_ids().first() >= Some(&CHECKPOINTS));

    // With the pointer on a row, the rows keep still.
    let completed = |window: &Window| {
        let is_row = |text: &String| text.starts_with(|c: char| c.is_ascii_digit());
        window.texts(" | Completed").into_iter().find(is_row).unwrap()
    };
    window.hover(&completed(window));
    let row = completed(window);
    let id = row.split(' ').next().unwrap();
    window.click(&format!("{id} | Completed"));
    window.wait_until("its timeline", |window| window.texts("Checkpoint ").contains(&format!("Checkpoint {id}")));
    window.type_into("Filter subtasks", "write-db");
    window.hover("Bar of write-db 3");

    let job = lab.get("");
    let vertex = job["vertices"].as_array().unwrap().iter().find(|vertex| vertex["name"] == "write-db").unwrap()["id"]
        .as_str()
        .unwrap();
    let flink = &lab.get(&format!("/checkpoints/details/{id}/subtasks/{vertex}"))["subtasks"][3];
    let ms = |value: &Value| value.as_u64().unwrap();
    let (total, delay, alignment) =
        (ms(&flink["end_to_end_duration"]), ms(&flink["start_delay"]), ms(&flink["alignment"]["duration"]));
    let (sync, asynchronous) = (ms(&flink["checkpoint"]["sync"]), ms(&flink["checkpoint"]["async"]));
    let align = if is_unaligned { 0 } else { alignment };
    // Each value is truncated on its own, so together they can exceed the total by a millisecond.
    let trigger = delay.min(total - align - sync - asynchronous);
    assert_eq!(
        window.hovered_phases_ms(),
        [trigger, align, sync, asynchronous, total - trigger - align - sync - asynchronous]
    );
    let [total, delay, alignment] = [total, delay, alignment].map(|ms| Millis(ms).exact());
    assert!(window.shows(&format!("end to end {total} · start delay {delay} · alignment {alignment}")));
    let taskmanager = &lab.get(&format!("/vertices/{vertex}"))["subtasks"][3]["taskmanager-id"];
    assert!(window.shows(&format!("write-db subtask 3 on {}", taskmanager.as_str().unwrap())));

    window.wait_for("Backpressure: write-db");
    window.save_snapshot(&format!("orders-{name}"));
    window.wait_for(&format!("orders-{name}.barrierscope"));
}

#[test]
fn connect_hover_save_go_unaligned_and_compare() {
    let mut window = Window::launch(Opening::Nothing);
    examine(&mut window, "aligned", false);
    examine(&mut window, "unaligned", true);

    // Both clusters are gone by now.
    let mut window = window.restart();
    // Their jobs come back from the recordings, which moves the rows below them.
    window.wait_until("both jobs", |window| window.texts("orders, stale").len() == 2);
    window.click("orders-aligned, ");
    window.wait_for("As of");

    window.wait_for("Bar of");
    window.click("Compare…");
    window.choose("Choose…", "orders-unaligned");
    window.wait_for("After · checkpoint");
    window.wait_for("Unaligned checkpoints:  off  →  on");
    assert!(window.shows("Better: checkpoints finish") && window.shows("write-db is still the bottleneck"));
    assert!(window.wait_for("Duration | ").contains(" | −"));
    assert!(window.wait_for("Persisted | 0 B | ").contains(" | +"));
    window.type_into("Filter subtasks", "write-db");
    let bars = window.bar_rects("write-db 3");
    assert_eq!(bars.len(), 2);
    for (lane, bar) in bars.into_iter().enumerate() {
        window.harness.hover_at(bar.center());
        window.settle();
        assert!(window.shows("write-db subtask 3 on tm-"));
        assert_eq!(window.hovered_phases_ms()[1] == 0, lane == 1, "only the aligned run waits for barriers");
    }
}

#[test]
fn a_sql_job_reads_the_same_live_and_from_the_history_server() {
    let (shell, mut lab) = (Shell::new(), Lab::start("sql", &["--seconds", "25", "--history-seconds", "600"]));
    let acknowledged =
        |url: &str| shell.export(url).into_iter().filter(|row| row["status"] == "acknowledged").collect::<Vec<Value>>();
    let mut window = Window::on_url(&lab.url);
    window.wait_for(" | Completed | ");
    let live = acknowledged(&lab.url);
    assert!(live.iter().any(|row| row["vertex"].as_str().unwrap().len() > 2_000));

    lab.wait_for_next_server();
    let archived = acknowledged(&lab.url);
    assert!(live.iter().all(|row| archived.contains(row)));
    window.add_connection("history", &lab.url);
    window.wait_for("history, History 2.3.0");
    window.wait_for("Ended");
    window.wait_for("Bar of GroupAggregate");
}

#[test]
fn two_jobs_are_recorded_through_nginx_kills_and_a_jobmanager_restart() {
    let (shell, mut lab) = (Shell::new(), Lab::start("every-second", &["--seconds", "900"]));
    lab.submit("every-second-twin");
    let (nginx, options) = (Nginx::start(shell.0.path(), &lab.url), Nginx::options());
    let record = |job: &str| {
        let arguments = ["record", &nginx.url, "--job", job, "-o", job];
        shell.start(&arguments.into_iter().chain(options.iter().map(String::as_str)).collect::<Vec<&str>>())
    };
    let mut orders = record("orders");

    // The twin's recorder asks for the same checkpoint ids and vertex ids meanwhile, and is killed again and again.
    let (mut random, mut shown) = (fastrand::Rng::with_seed(3), Vec::new());
    while orders.reported_ids().len() < 200 {
        let mut payments = record("payments");
        std::thread::sleep(Duration::from_millis(random.u64(..12_000)));
        payments.signal("KILL");
        shown.extend(payments.reported_ids());
        assert!(orders.process.try_wait().unwrap().is_none(), "{:#?}", orders.lines(""));
    }
    for (file, subtasks, reported) in
        [("orders", [0, 1, 0, 1], orders.reported_ids()), ("payments", [0, 0, 1, 2], shown)]
    {
        let rows = shell.export(file);
        for id in reported {
            let own = rows.iter().filter(|row| row["checkpoint"] == id && row["taskmanager"].is_string());
            assert_eq!(own.map(|row| row["subtask"].as_u64().unwrap()).collect::<Vec<u64>>(), subtasks, "{file} {id}");
        }
    }
    let mut ids = orders.reported_ids();
    ids.sort_unstable();
    assert!(ids.windows(2).all(|pair| pair[1] == pair[0] + 1), "{ids:?}");
    assert_eq!(gaps(&open(&shell.path("orders")).job()), []);

    lab.order("restart-jobmanager");
    orders.wait_for("Flink has no job");
    let new_id = lab.submit("every-second");
    orders.wait_for(&format!("The job returned as job {new_id}"));
    let reported = orders.reported_ids().len();
    assert!(wait_until(|| orders.reported_ids().len() > reported + 12));
    // Flink decides whether the job runs on one TaskManager or on both.
    let sampled = || open(&shell.path("orders")).job().machines.latest.clone();
    assert!(wait_until(|| sampled().len() >= 2 && sampled().contains_key(&Process::JobManager)));

    assert!(orders.signal("INT").success());
    let job = open(&shell.path("orders")).job();
    assert_eq!((&job.id, job.runs.iter().count()), (&new_id, 2));
    assert!(job.checkpoints.len() > reported + 12);
    assert!(
        std::fs::read_to_string(shell.path("requests.log"))
            .unwrap()
            .lines()
            .all(|method| ["GET", "-"].contains(&method))
    );
}
