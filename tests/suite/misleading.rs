//! Failures that look like others: old ciphers, YARN's proxy, and a proxy from the environment.

use std::net::TcpStream;
use std::process::{Command, Stdio};

use barrierscope::flink::{Address, Client, ClusterAction, Target};
use wiremock::ResponseTemplate;

use crate::support::fake_flink::{FakeFlink, closed_port_url};
use crate::support::shell::{PROGRAM, Shell};
use crate::support::wait_until;
use crate::support::window::Window;

const APPLICATION: &str = "application_1700000000000_0007";

#[test]
fn a_server_with_only_flink_1_20s_default_cipher_is_told_how_to_get_another() {
    let (shell, address) = (Shell::new(), closed_port_url().replace("http://", ""));
    let certificate = "req -x509 -newkey rsa:2048 -nodes -days 2 -keyout key.pem -out cert.pem -subj /CN=flink";
    shell.command("openssl").args(certificate.split(' ')).assert().success();
    let serve = format!("s_server -accept {address} -cert cert.pem -key key.pem -tls1_2 -cipher AES128-SHA -www");
    let mut server = Command::new("openssl");
    server.args(serve.split(' ')).current_dir(shell.0.path()).stdout(Stdio::null()).stderr(Stdio::null());
    let mut server = server.spawn().unwrap();
    wait_until(|| TcpStream::connect(&address).is_ok());
    let output =
        shell.command(PROGRAM).args(["export", &format!("https://{address}"), "--cacert", "cert.pem"]).output();
    let _ = (server.kill(), server.wait());
    let message = String::from_utf8(output.unwrap().stderr).unwrap();
    assert!(message.contains("security.ssl.algorithms: TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256"), "{message}");
}

/// Each as Hadoop's WebAppProxyServlet answers.
#[test]
fn a_yarn_application_that_has_ended_is_not_taken_for_a_sign_in_page() {
    let (shell, yarn) = (Shell::new(), FakeFlink::of("healthy-2.3.0"));
    let page = |status: u16, text: &str| ResponseTemplate::new(status).set_body_raw(text, "text/html");
    let redirect = |to: String| page(302, "<html>Moved</html>").insert_header("Location", to);
    for answer in [
        redirect(format!("/cluster/app/{APPLICATION}")),
        redirect(format!("{}/cluster/app/{APPLICATION}/config", closed_port_url())),
        redirect(format!("/applicationhistory/app/{APPLICATION}")),
        page(404, &format!("<html><h1>Application {APPLICATION} could not be found in RM or history server</h1>")),
    ] {
        yarn.state().gate = Box::new(move |request| {
            Some(if request.url.path().starts_with("/proxy/") { answer.clone() } else { page(200, "<html>YARN") })
        });
        let message = shell.failure(&["export", &format!("{}/proxy/{APPLICATION}/", yarn.url())]);
        assert!(message.contains("YARN has no running application"), "{message}");
    }
}

#[test]
fn actions_are_not_sent_through_yarns_proxy_and_a_proxy_that_drops_them_is_named() {
    let flink = FakeFlink::of("healthy-2.3.0");
    let prefixed = flink.state().answers.by_path.clone().into_iter();
    flink.state().answers.by_path.extend(prefixed.map(|(path, json)| (format!("/proxy/{APPLICATION}{path}"), json)));
    flink.state().gate = Box::new(|request| match request.method.as_str() {
        "POST" => Some(ResponseTemplate::new(405)),
        "PATCH" => Some(ResponseTemplate::new(501)),
        _ => None,
    });
    let (job_id, through_yarn) = (|| "job".to_owned(), format!("{}/proxy/{APPLICATION}", flink.url()));
    for action in [ClusterAction::Checkpoint { job_id: job_id() }, ClusterAction::Cancel { job_id: job_id() }] {
        for (url, says, sent) in [(&through_yarn, "Nothing was sent. YARN's", 0), (&flink.url(), "Flink never got", 1)]
        {
            let mut target = Target::from(url.parse::<Address>().unwrap());
            target.options.allows_actions = true;
            let error = flink.runtime.block_on(action.perform(&Client::new(target), |_| ())).unwrap_err().to_string();
            assert!(error.starts_with(says) && error.contains("JobManager's own host"), "{error}");
            assert_eq!(flink.take_requests().iter().filter(|request| request.method != "GET").count(), sent);
        }
    }

    let mut window = Window::on_url(&through_yarn);
    window.wait_for("Bar of");
    window.click("Actions");
    assert!(window.shows("YARN's proxy passes no actions") && !window.is_enabled("Take a savepoint…"));
}

#[test]
fn a_proxy_from_the_environment_is_named_when_it_fails_and_never_used_for_this_machine() {
    let (shell, flink, proxy) = (Shell::new(), FakeFlink::of("healthy-2.3.0"), FakeFlink::of("healthy-2.3.0"));
    proxy.state().fault = Some(("", ResponseTemplate::new(502)));
    let export = |url: &str, proxy_url: &str| {
        let mut command = shell.command(PROGRAM);
        command.args(["export", url]).env_remove("NO_PROXY").env_remove("no_proxy");
        command.envs(["HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "https_proxy"].map(|name| (name, proxy_url))).assert()
    };
    for url in [flink.url(), flink.url().replace("127.0.0.1", "localhost")] {
        export(&url, &proxy.url()).success();
    }
    assert_eq!(proxy.take_requests().len(), 0);

    for (scheme, proxy_url) in [("http", proxy.url()), ("https", proxy.url()), ("http", closed_port_url())] {
        let failed =
            export(&format!("{scheme}://flink.invalid:8081"), &proxy_url.replace("://", "://me:leak@")).code(2);
        let message = String::from_utf8_lossy(&failed.get_output().stderr).into_owned();
        assert!(message.contains(&proxy_url.replace("http://", "proxy ")) && !message.contains("leak"), "{message}");
        assert!(message.contains("if flink.invalid needs none, add it to NO_PROXY"), "{message}");
    }
}
