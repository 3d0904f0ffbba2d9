//! The ways to a production cluster: credentials, redirects, TLS, proxies and tunnels.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use barrierscope::flink::{Address, Client};
use barrierscope::gui::Opening;
use serde_json::json;
use wiremock::{Request, ResponseTemplate};

use crate::support::fake_flink::{FakeFlink, closed_port_url};
use crate::support::nginx::{Nginx, PASSWORD};
use crate::support::shell::{PROGRAM, Shell, text};
use crate::support::wait_until;
use crate::support::window::Window;

fn header<'a>(request: &'a Request, name: &str) -> &'a str {
    request.headers.get(name).map_or("", |value| value.to_str().unwrap())
}

fn redirect(to: &str) -> ResponseTemplate {
    ResponseTemplate::new(302).insert_header("Location", to)
}

#[test]
fn no_credential_follows_a_redirect_to_another_origin() {
    let (shell, front, elsewhere) = (Shell::new(), FakeFlink::of("healthy-2.3.0"), FakeFlink::of("healthy-2.3.0"));
    let target = elsewhere.url();
    front.state().gate = Box::new(move |request| {
        Some(redirect(&format!("{target}{}", request.url.path())).insert_header("Set-Cookie", "session=leak1; Path=/"))
    });
    let url = front.url().replace("://", "://me:leak2@");
    let arguments = ["export", &url, "--header", "X-Token: leak3", "--header", "Cookie: own=leak4"];
    assert!(shell.output(&arguments).contains("write-db"));
    assert_eq!(header(front.take_requests().last().unwrap(), "cookie"), "session=leak1; own=leak4");
    for request in elsewhere.take_requests() {
        assert_eq!(["authorization", "x-token", "cookie", "referer"].map(|name| header(&request, name)), [""; 4]);
    }

    elsewhere.state().fault = Some(("", ResponseTemplate::new(200).set_body_string("<html>Sign in</html>")));
    assert!(shell.failure(&arguments).contains("which is not sent your credentials"));
}

#[test]
fn a_presigned_link_is_visited_once_and_its_cookie_kept() {
    let (shell, flink, visits) = (Shell::new(), FakeFlink::of("healthy-2.3.0"), Arc::new(AtomicUsize::new(0)));
    let counted = visits.clone();
    flink.state().gate = Box::new(move |request| match (request.url.path(), request.url.query()) {
        ("/enter", Some("signature=leak1")) => {
            counted.fetch_add(1, Ordering::Relaxed);
            Some(redirect("/").insert_header("Set-Cookie", "session=good; Path=/"))
        }
        _ if header(request, "cookie") != "session=good" => Some(ResponseTemplate::new(403)),
        ("/", _) => Some(ResponseTemplate::new(200).set_body_string("<html>Flink</html>")),
        _ => None,
    });
    assert!(
        shell.output(&["export", &format!("{}/enter?signature=leak1#/overview", flink.url())]).contains("write-db")
    );
    assert_eq!(visits.load(Ordering::Relaxed), 1);
    let expired = shell.failure(&["export", &format!("{}/enter?signature=leak2", flink.url())]);
    assert!(expired.contains("fresh link") && !expired.contains("leak"), "{expired}");

    // A gateway that sets no cookie wants the query on every request.
    flink.state().gate =
        Box::new(|request| (!request.url.query().unwrap_or("").contains("key=k")).then(|| ResponseTemplate::new(401)));
    assert!(shell.output(&["export", &format!("{}/?key=k", flink.url())]).contains("write-db"));
}

#[test]
fn yarns_warning_page_is_passed() {
    let (shell, flink) = (Shell::new(), FakeFlink::of("healthy-2.3.0"));
    flink.state().gate = Box::new(|request| {
        let is_approved = header(request, "cookie").contains("checked_application_1_2")
            && request.url.query().is_some_and(|query| query.contains("proxyapproved=true"));
        let page =
            format!("<html><h1>WARNING</h1><a href=\"{}?proxyapproved=true\">here</a></html>", request.url.path());
        let warning = ResponseTemplate::new(200).insert_header("Set-Cookie", "checked_application_1_2=false; Path=/");
        (!is_approved).then(|| warning.set_body_string(page))
    });
    assert_eq!(shell.export(&flink.url()).len(), 10 * 24);
}

#[test]
fn a_token_comes_from_a_variable_or_a_command_and_is_renewed_when_it_expires() {
    let (shell, flink) = (Shell::new(), FakeFlink::of("healthy-2.3.0"));
    let accepts = |token: &'static str| {
        flink.state().gate =
            Box::new(move |request| (header(request, "authorization") != token).then(|| ResponseTemplate::new(401)));
    };
    accepts("Bearer leak1");
    shell
        .command(PROGRAM)
        .args(["export", &flink.url(), "--token-env", "TOKEN"])
        .env("TOKEN", "leak1")
        .assert()
        .success();
    assert!(shell.failure(&["export", &flink.url(), "--token-env", "UNSET"]).contains("UNSET is not set"));
    let failed =
        shell.failure(&["export", &flink.url(), "--token-command", "echo leak1; echo not logged in >&2; exit 3"]);
    assert!(failed.contains("not logged in") && !failed.contains("leak"), "{failed}");

    // The first token expires at the first checkpoint.
    let mut has_expired = false;
    flink.state().gate = Box::new(move |request| {
        has_expired |= request.url.path().contains("/details/");
        (has_expired && header(request, "authorization") == "Bearer 1").then(|| ResponseTemplate::new(401))
    });
    assert!(
        shell.output(&["export", &flink.url(), "--token-command", "echo >> runs; wc -l < runs"]).contains("write-db")
    );
    assert_eq!(std::fs::read_to_string(shell.path("runs")).unwrap(), "\n\n");
}

#[test]
fn each_step_through_nginx_says_what_it_lacks() {
    let (shell, flink) = (Shell::new(), FakeFlink::of("healthy-2.3.0"));
    let (nginx, options) = (Nginx::start(shell.0.path(), &flink.url()), Nginx::options());
    let with = |url: &str, count: usize| [&["export".to_owned(), url.to_owned()], &options[..count]].concat();
    for (arguments, problem) in [
        (with(&nginx.url.replace("https", "http"), 8), "it serves https, not http"),
        (with(&nginx.url, 0), "--cacert"),
        (with(&nginx.url, 2), "wants a client certificate"),
        (with(&nginx.url, 4), "unencrypted private key"),
        (with(&nginx.url, 6), "refused access (HTTP 401)"),
        (with(&nginx.url.replace("team-a", "team-b"), 8), "path prefix"),
    ] {
        let message = shell.failure(&arguments.iter().map(String::as_str).collect::<Vec<&str>>());
        assert!(message.contains(problem), "{message}");
    }
    let unverified = [&["export", &nginx.url, "--insecure"].map(str::to_owned), &options[2..]].concat();
    shell.command(PROGRAM).args(unverified).assert().success();

    let mut window = Window::launch(Opening::Nothing);
    let test = |window: &mut Window, outcome: &str| {
        window.click("Test");
        window.wait_for(outcome);
    };
    window.click("Add connection…");
    window.type_into("URL", &nginx.url);
    test(&mut window, "Failed at: TLS");
    window.click("Certificates");
    for (field, file) in [("Private CA", "ca.pem"), ("Client certificate", "client.pem"), ("Client key", "client.key")]
    {
        window.type_into(field, text(&shell.path(file)));
    }
    test(&mut window, "Failed at: Authentication");
    window.click("Sign-in");
    window.choose("No password or token", "User and password");
    window.type_into("User", "sre");
    window.type_into("Password", PASSWORD);
    window.type_into("Headers", "X-Team: leak1");
    test(&mut window, "Connected to Flink 2.3.0");
    window.click("Keep the secrets in the system's keyring");
    window.click("Save");
    window.wait_for("Bar of");

    let mut window = window.restart();
    assert!(window.wait_for("The password or token is missing").contains("Give it again"));
    let settings = std::fs::read_to_string(window.folder.path().join("settings.json")).unwrap();
    assert!(settings.contains("client.key") && !settings.contains("p@ss") && !settings.contains("leak"), "{settings}");
}

#[test]
fn kerberos_and_a_bad_name_are_told_apart_from_other_failures() {
    let (shell, flink) = (Shell::new(), FakeFlink::of("healthy-2.3.0"));
    flink.state().fault = Some(("", ResponseTemplate::new(401).insert_header("WWW-Authenticate", "Negotiate")));
    assert!(shell.failure(&["export", &flink.url()]).contains("requires Kerberos"));
    // Too long a label to be sent to any resolver.
    let mut lookup = shell.command(PROGRAM);
    lookup.args(["export", &format!("http://{}.invalid", "a".repeat(64))]).env("NO_PROXY", "*").env("no_proxy", "*");
    assert!(String::from_utf8_lossy(&lookup.assert().code(2).get_output().stderr).contains("Cannot look up"));
}

/// Sends every SOCKS5 connection to `upstream`, whatever host it names.
fn socks_proxy(upstream: String) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("socks5h://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut client in listener.incoming().take(20).flatten() {
            for reply in [&[5, 0][..], &[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]] {
                assert!(client.read(&mut [0; 300]).unwrap() > 0);
                client.write_all(reply).unwrap();
            }
            let server = TcpStream::connect(&upstream).unwrap();
            for (mut from, mut to) in [(client.try_clone().unwrap(), server.try_clone().unwrap()), (server, client)] {
                std::thread::spawn(move || std::io::copy(&mut from, &mut to));
            }
        }
    });
    url
}

#[test]
fn http_and_socks_proxies_carry_the_requests() {
    let (shell, flink, unreachable) = (Shell::new(), FakeFlink::of("healthy-2.3.0"), closed_port_url());
    assert!(
        shell
            .output(&["export", &unreachable, "--proxy", &flink.url().replace("://", "://me:leak5@")])
            .contains("write-db")
    );
    assert!(flink.take_requests().iter().all(|request| header(request, "proxy-authorization") == "Basic bWU6bGVhazU="));
    assert!(
        shell
            .output(&["export", &unreachable, "--proxy", &socks_proxy(flink.url().replace("http://", ""))])
            .contains("write-db")
    );
    let message = shell.failure(&["export", &flink.url(), "--proxy", &unreachable.replace("://", "://me:leak5@")]);
    assert!(message.contains("The proxy 127.0.0.1") && !message.contains("leak"), "{message}");
}

#[test]
fn a_tunnel_is_awaited_restarted_and_ended_with_the_program() {
    let (shell, url) = (Shell::new(), closed_port_url());
    let (replay, capture) = (crate::support::test_file("lab/replay.py"), crate::support::capture("healthy-2.3.0"));
    let port = url.rsplit(':').next().unwrap();
    let tunnel =
        format!("sleep 1; python3 {} {} --port {port} & echo $! > tunnel.pid; wait", text(&replay), text(&capture));
    let mut recorder = shell.start(&["record", &url, "-o", "job", "--tunnel", &tunnel]);
    recorder.wait_for("Healthy");

    let pid = || std::fs::read_to_string(shell.path("tunnel.pid")).unwrap();
    let first = pid();
    shell.command("sh").args(["-c", &format!("kill {first}")]).assert().success();
    let is_open = || TcpStream::connect(url.replace("http://", "")).is_ok();
    assert!(wait_until(|| pid() != first && is_open()));
    recorder.signal("KILL");
    assert!(wait_until(|| !is_open()));

    assert!(shell.failure(&["export", &url, "--tunnel", "echo no such pod >&2; exit 1"]).contains("no such pod"));
}

#[test]
fn two_connections_to_one_cluster_have_three_requests_in_flight_between_them() {
    const DELAY: Duration = Duration::from_millis(200);
    let (flink, arrivals) = (FakeFlink::of("healthy-2.3.0"), Arc::<Mutex<Vec<Instant>>>::default());
    let noted = arrivals.clone();
    flink.state().gate = Box::new(move |_| {
        noted.lock().unwrap().push(Instant::now());
        Some(ResponseTemplate::new(200).set_body_json(json!({})).set_delay(DELAY))
    });
    let clients = [0, 1].map(|_| Client::new(flink.url().parse::<Address>().unwrap().into()));
    let requests = clients.iter().cycle().take(12).map(|client| client.get("/config"));
    flink.runtime.block_on(futures_util::future::try_join_all(requests)).unwrap();
    // A fourth can arrive only after one of the three before it was answered.
    assert!(arrivals.lock().unwrap().windows(4).all(|four| four[3] - four[0] >= DELAY));
}
