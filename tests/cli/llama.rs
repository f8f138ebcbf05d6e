//! A llama.cpp server for the opt-in tests, from the folder that `tests/tools/llama_setup.sh`
//! prepares.

use std::fs;
use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::support::{Scratch, population};

const MODEL: &str = "SmolLM2-135M-Instruct";
const LOAD_TIMEOUT: Duration = Duration::from_secs(180);

/// The server runs until this is dropped.
pub struct Llama {
    server: Child,
    port: u16,
}

impl Llama {
    /// Starts the server, and returns once the model is loaded.
    pub fn start() -> Self {
        let folder = std::env::var_os("GROUNDSWELL_LLAMA")
            .expect("this opt-in test needs GROUNDSWELL_LLAMA");
        let folder = PathBuf::from(folder);
        let scratch = Scratch::new();
        let port = free_port();

        let server = Command::new(folder.join("server/bin/llama-server"))
            .arg("--model")
            .arg(folder.join("model.gguf"))
            .args(["--host", "127.0.0.1", "--port", &port.to_string()])
            .args(["--offline", "--alias", MODEL])
            // One thread, since several spin while they wait for each other on a busy machine.
            .args(["--ctx-size", "4096", "--parallel", "1", "--threads", "1"])
            .stdout(Stdio::null())
            .stderr(fs::File::create(scratch.path("log")).unwrap())
            .spawn()
            .expect("GROUNDSWELL_LLAMA names a folder that llama_setup.sh prepared");
        let mut llama = Self { server, port };

        let started = Instant::now();
        while !llama.is_healthy().unwrap_or(false) {
            let is_running = llama.server.try_wait().unwrap().is_none();
            assert!(
                is_running && started.elapsed() < LOAD_TIMEOUT,
                "llama-server did not start: {}",
                scratch.read("log")
            );
            std::thread::sleep(Duration::from_millis(100));
        }
        llama
    }

    fn is_healthy(&self) -> io::Result<bool> {
        let mut stream = TcpStream::connect(("127.0.0.1", self.port))?;
        stream.write_all(b"GET /health HTTP/1.1\r\nhost: 127.0.0.1\r\n\r\n")?;

        let mut status_line = [0; "HTTP/1.1 200".len()];
        stream.read_exact(&mut status_line)?;
        Ok(status_line.ends_with(b"200"))
    }

    /// The table of a population that asks this server for short, greedy replies. `backend` is
    /// `openai-compatible` or `anthropic`.
    pub fn population(&self, name: &str, backend: &str) -> String {
        let port = self.port;
        let settings = format!(
            "
            base_url = 'http://127.0.0.1:{port}/v1'
            temperature = 0.0
            max_tokens = 24
            concurrency = 1
            reasks = 1
            "
        );
        population(name, &format!("{backend}/{MODEL}")) + &settings
    }
}

impl Drop for Llama {
    fn drop(&mut self) {
        if self.server.kill().is_ok() {
            let _ = self.server.wait();
        }
    }
}

fn free_port() -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.local_addr().unwrap().port()
}
