//! Passes connections on to a server, and notes the method of each request.

use std::collections::BTreeSet;
use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

pub struct Relay {
    pub url: String,
    sent: Arc<Mutex<Vec<u8>>>,
}

impl Relay {
    pub fn to(url: &str) -> Self {
        let (listener, server) = (TcpListener::bind("127.0.0.1:0").unwrap(), url.replace("http://", ""));
        let relay = Self { url: format!("http://{}", listener.local_addr().unwrap()), sent: Arc::default() };
        let sent = relay.sent.clone();
        std::thread::spawn(move || {
            for mut client in listener.incoming().flatten() {
                let (Ok(mut upstream), sent) = (TcpStream::connect(&server), sent.clone()) else { return };
                let (mut answers, mut back) = (upstream.try_clone().unwrap(), client.try_clone().unwrap());
                std::thread::spawn(move || (std::io::copy(&mut answers, &mut back), back.shutdown(Shutdown::Both)));
                std::thread::spawn(move || {
                    let mut buffer = [0; 65_536];
                    while let Ok(count @ 1..) = client.read(&mut buffer) {
                        sent.lock().unwrap().extend(&buffer[..count]);
                        let _ = upstream.write_all(&buffer[..count]);
                    }
                    upstream.shutdown(Shutdown::Both)
                });
            }
        });
        relay
    }

    /// Holds only while no request has had a body.
    pub fn methods(&self) -> BTreeSet<String> {
        let sent = String::from_utf8_lossy(&self.sent.lock().unwrap()).into_owned();
        sent.lines()
            .filter(|line| line.ends_with(" HTTP/1.1"))
            .map(|line| line.split(' ').next().unwrap().to_owned())
            .collect()
    }
}
