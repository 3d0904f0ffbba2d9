//! Real nginx in front of a cluster: a path prefix, TLS from a private CA, a client certificate and basic authentication.

use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command};

use super::fake_flink::closed_port_url;
use super::wait_until;

/// Of the user "sre".
pub const PASSWORD: &str = "p@ss w/ord:中";

const MAKE_FILES: &str = r#"
key='-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2'
openssl req -x509 $key -keyout ca.key -out ca.pem -subj /CN=ca
for name in server client; do
  openssl req -x509 $key -keyout $name.key -out $name.pem -subj /CN=$name -CA ca.pem -CAkey ca.key \
    -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1
done
echo "sre:$(openssl passwd -apr1 "$1")" > users
"#;

pub struct Nginx {
    process: Child,
    pub url: String,
}

impl Nginx {
    /// Leaves `ca.pem`, `client.pem` and `client.key` in `folder`, and the method of each request in `requests.log`.
    pub fn start(folder: &Path, upstream: &str) -> Self {
        let made = Command::new("sh").args(["-ec", MAKE_FILES, "sh", PASSWORD]).current_dir(folder).output().unwrap();
        assert!(made.status.success(), "{made:?}");
        let address = closed_port_url().replace("http://", "");
        let temporary =
            ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|name| format!("{name}_temp_path .;")).concat();
        let config = format!(
            "daemon off; master_process off; pid nginx.pid; events {{}}
             http {{ {temporary} log_format methods $request_method; access_log requests.log methods; client_max_body_size 0;
               server {{ listen {address} ssl; ssl_certificate server.pem; ssl_certificate_key server.key;
                 ssl_client_certificate ca.pem; ssl_verify_client on; auth_basic flink; auth_basic_user_file users;
                 location /team-a/flink/ {{ proxy_pass {upstream}/; }} }} }}"
        );
        std::fs::write(folder.join("nginx.conf"), config).unwrap();
        let mut nginx = Command::new("nginx");
        nginx.env("PATH", format!("{}:/usr/sbin", std::env::var("PATH").unwrap()));
        let process = nginx.arg("-p").arg(folder).args(["-c", "nginx.conf", "-e", "nginx.log"]).spawn().unwrap();
        assert!(wait_until(|| TcpStream::connect(&address).is_ok()));
        Self { process, url: format!("https://{address}/team-a/flink") }
    }

    pub fn options() -> Vec<String> {
        let user = format!("sre:{PASSWORD}");
        ["--cacert", "ca.pem", "--cert", "client.pem", "--key", "client.key", "--user", &user].map(str::to_owned).into()
    }
}

impl Drop for Nginx {
    fn drop(&mut self) {
        let _ = (self.process.kill(), self.process.wait());
    }
}
