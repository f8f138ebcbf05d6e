//! A llama.cpp server for the opt-in tests, from the folder that `tests/tools/llama_setup.sh` prepares.

use std::fs;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::support::{Scratch, population};

const MODEL: &str = "SmolLM2-135M-Instruct";
const PATIENCE: Duration = Duration::from_secs(180);

/// The server runs until this is dropped.
pub struct Llama {
    server: Child,
    port: u16,
}

impl Llama {
    /// Returns once the model is loaded.
    pub fn start() -> Self {
        let folder = std::env::var_os("GROUNDSWELL_LLAMA")
            .expect("this opt-in test needs GROUNDSWELL_LLAMA");
        let (folder, scratch) = (PathBuf::from(folder), Scratch::new());
        let port = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
            .port();
        let server = Command::new(folder.join("server/bin/llama-server"))
            .arg("--model")
            .arg(folder.join("model.gguf"))
            .args([
                "--host",
                "127.0.0.1",
                "--port",
                &port.to_string(),
                "--offline",
            ])
            .args(["--alias", MODEL])
            // One thread, since several spin while they wait for each other on a busy machine.
            .args(["--ctx-size", "4096", "--parallel", "1", "--threads", "1"])
            .stdout(Stdio::null())
            .stderr(fs::File::create(scratch.path("log")).unwrap())
            .spawn()
            .expect("GROUNDSWELL_LLAMA names a folder that llama_setup.sh prepared");
        let (mut llama, started) = (Self { server, port }, Instant::now());
        while llama.is_ready() != Some(true) {
            let is_loading =
                llama.server.try_wait().unwrap().is_none() && started.elapsed() < PATIENCE;
            assert!(
                is_loading,
                "llama-server did not start: {}",
                scratch.read("log")
            );
            std::thread::sleep(Duration::from_millis(100));
        }
        llama
    }

    fn is_ready(&self) -> Option<bool> {
        let (mut stream, mut status) =
            (TcpStream::connect(("127.0.0.1", self.port)).ok()?, [0; 12]);
        stream
            .write_all(b"GET /health HTTP/1.1\r\nhost: 127.0.0.1\r\n\r\n")
            .ok()?;
        stream.read_exact(&mut status).ok()?;
        Some(status.ends_with(b"200"))
    }

    /// The table of a population that asks this server for short, greedy replies. `backend` is
    /// `openai-compatible` or `anthropic`.
    pub fn population(&self, name: &str, backend: &str) -> String {
        let keys = "temperature = 0.0\nmax_tokens = 24\nconcurrency = 1\nreasks = 1";
        let table = population(name, &format!("{backend}/{MODEL}"));
        format!(
            "{table}base_url = 'http://127.0.0.1:{}/v1'\n{keys}\n",
            self.port
        )
    }
}

impl Drop for Llama {
    fn drop(&mut self) {
        let _ = self.server.kill().and_then(|()| self.server.wait());
    }
}
