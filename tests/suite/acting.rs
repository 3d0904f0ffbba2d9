//! Actions on a cluster, against a server that a test controls.

use barrierscope::flink::{ActionOutcome, Address, Client, ClusterAction, Submission, Target};
use eframe::egui::Key;
use serde_json::{Value, json};
use wiremock::ResponseTemplate;

use crate::support::fake_flink::FakeFlink;
use crate::support::test_file;
use crate::support::window::Window;

fn perform(flink: &FakeFlink, allows_actions: bool, action: &ClusterAction) -> Result<ActionOutcome, String> {
    let mut target = Target::from(flink.url().parse::<Address>().unwrap());
    target.options.allows_actions = allows_actions;
    flink.runtime.block_on(action.perform(&Client::new(target), |_| ())).map_err(|error| error.to_string())
}

fn every_action() -> [ClusterAction; 5] {
    let job_id = || "job".to_owned();
    [
        ClusterAction::Checkpoint { job_id: job_id() },
        ClusterAction::Savepoint { job_id: job_id(), directory: None },
        ClusterAction::Stop { job_id: job_id(), directory: None },
        ClusterAction::Cancel { job_id: job_id() },
        ClusterAction::Submit(Submission { jar: test_file("run"), ..Submission::default() }),
    ]
}

fn changes(flink: &FakeFlink) -> usize {
    flink.take_requests().iter().filter(|request| request.method != "GET").count()
}

#[test]
fn the_client_itself_refuses_every_action_unless_they_are_allowed() {
    let flink = FakeFlink::of("healthy-2.3.0");
    for action in every_action() {
        assert!(perform(&flink, false, &action).unwrap_err().starts_with("Nothing was sent"));
    }
    assert_eq!(changes(&flink), 0);
}

#[test]
fn an_action_is_sent_once_whatever_the_answer() {
    let flink = FakeFlink::of("healthy-2.3.0");
    for (status, says) in [(401, "refused access"), (307, "HTTP 307"), (504, "It is not known whether")] {
        let answer = ResponseTemplate::new(status).insert_header("Location", "/elsewhere");
        flink.state().gate = Box::new(move |request| (request.method != "GET").then(|| answer.clone()));
        for action in every_action() {
            let error = perform(&flink, true, &action).unwrap_err();
            assert!(error.contains(says), "{error}");
            assert_eq!(changes(&flink), 1);
        }
    }
}

#[test]
fn a_savepoint_that_fails_gives_its_root_cause() {
    let flink = FakeFlink::of("healthy-2.3.0");
    let trace = "java.util.concurrent.CompletionException: x\nCaused by: java.io.IOException: Access Denied\n\tSuppressed: y\n\tCaused by: z";
    let status = json!({"status": {"id": "COMPLETED"}, "operation": {"failure-cause": {"stack-trace": trace}}});
    flink.state().answers.by_path.insert("/jobs/job/savepoints".to_owned(), json!({"request-id": "r"}));
    flink.state().answers.by_path.insert("/jobs/job/savepoints/r".to_owned(), status);
    assert_eq!(
        perform(&flink, true, &every_action()[1]).unwrap_err(),
        "Flink could not do it: java.io.IOException: Access Denied."
    );
}

#[test]
fn arguments_reach_flink_as_typed_and_cancel_says_what_becomes_of_the_state() {
    let flink = FakeFlink::of("healthy-2.3.0");
    flink.state().answers.by_path.insert("/jars/upload".to_owned(), json!({"filename": "/up/1_run.jar"}));
    flink.state().answers.by_path.insert("/jars/1_run.jar/run".to_owned(), json!({"jobid": "new"}));
    flink.state().answers.at("/checkpoints/config")["externalization"] =
        json!({"enabled": true, "delete_on_cancellation": false});
    let mut window = Window::on_url(&flink.url());
    window.wait_for("Healthy: ");
    window.go_to("Cancel the job");
    assert!(window.wait_for("State is kept").contains("in lab:/data/flink/checkpoints/"));
    window.allow_actions();

    window.go_to("Submit a JAR");
    window.type_into("JAR", test_file("run").to_str().unwrap());
    window.type_into("Arguments", "--colour #fff");
    window.click("Submit");
    window.wait_for("starts with # in quotes");
    window.type_into("Arguments", r#"--name '订单 a,b' --colour '#fff' "$HOME" """#);
    window.click("Submit");
    window.wait_for("Submitted as job new.");
    let run = flink.take_requests().into_iter().find(|request| request.url.path().ends_with("/run")).unwrap();
    assert_eq!(
        run.body_json::<Value>().unwrap()["programArgsList"],
        json!(["--name", "订单 a,b", "--colour", "#fff", "$HOME", ""])
    );
}

#[test]
fn actions_that_are_off_look_it_and_those_that_end_a_job_look_dangerous() {
    let flink = FakeFlink::of("healthy-2.3.0");
    let mut window = Window::on_url(&flink.url());
    window.wait_for("Bar of");
    window.click("127.0.0.1");
    assert!(!window.is_enabled("Submit a JAR…"));
    window.click("orders, ");
    window.go_to("Cancel the job");
    assert!(window.shows("tick \"Allow actions\"") && !window.is_enabled("Cancel the job"));
    window.click("Keep it running");
    window.click("Actions");
    assert!(window.shows("tick \"Allow actions\"") && !window.is_enabled("Take a savepoint…"));
    window.allow_actions();

    for (action, confirm, is_red) in [
        ("Take a savepoint…", "Take the savepoint", false),
        ("Stop with a savepoint…", "Stop the job", true),
        ("Cancel the job…", "Cancel the job", true),
    ] {
        window.click("Actions");
        window.click(action);
        window.settle();
        let fill = *window.fills(window.rect(confirm)).last().unwrap();
        assert_eq!((window.is_enabled(confirm), fill.r() > fill.b()), (true, is_red), "{confirm}: {fill:?}");
        window.press(Key::Escape);
    }
}

#[test]
fn no_second_action_is_confirmed_until_flink_has_finished_the_first() {
    let flink = FakeFlink::of("healthy-2.3.0");
    *flink.state().answers.at("/savepoints") = json!({"request-id": "r"});
    *flink.state().answers.at("/savepoints/r") = json!({"status": {"id": "IN_PROGRESS"}});
    let mut window = Window::on_url(&flink.url());
    window.wait_for("Bar of");
    window.click("Actions");
    window.allow_actions();
    window.go_to("Take a savepoint");
    window.click("Take the savepoint");
    window.wait_for("Flink has begun");
    window.click("Close");

    window.go_to("Cancel the job");
    assert!(window.shows("\"Take a savepoint of orders\" is still going on") && !window.is_enabled("Cancel the job"));
    window.click("Cancel the job");
    *flink.state().answers.at("/savepoints/r") =
        json!({"status": {"id": "COMPLETED"}, "operation": {"location": "s3://a"}});
    window.wait_for("The savepoint is s3://a");
    assert!(window.is_enabled("Cancel the job"));
    assert_eq!(changes(&flink), 1);
}
