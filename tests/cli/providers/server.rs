//! An HTTP server on loopback that does what a test tells it to, and remembers every call.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use serde_json::Value;

use super::protocol::Call;

/// Only a broken test waits this long.
const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Clone, Debug)]
pub enum Response {
    Http {
        status: u16,
        headers: String,
        body: String,
    },
    /// Closes the connection without a word.
    HangUp,
    /// Closes it halfway through a body.
    CutShort,
    /// Says nothing until the client gives up.
    Silence,
}

impl Response {
    pub fn new(status: u16, body: impl ToString) -> Self {
        Self::Http {
            status,
            headers: String::new(),
            body: body.to_string(),
        }
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        if let Self::Http { headers, .. } = &mut self {
            *headers += &format!("{name}: {value}\r\n");
        }
        self
    }
}

type Script = Arc<dyn Fn(&Call) -> Response + Send + Sync>;

struct State {
    script: Script,
    calls: Vec<Call>,
    connections: usize,
    open: usize,
    held_from: usize,
    is_closed: bool,
}

type Shared = Arc<(Mutex<State>, Condvar)>;

pub struct Server {
    pub port: u16,
    shared: Shared,
}

impl Server {
    /// A server that answers every call.
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let script = Arc::new(Call::answer);
        let state = State {
            script,
            calls: Vec::new(),
            connections: 0,
            open: 0,
            held_from: usize::MAX,
            is_closed: false,
        };
        let shared: Shared = Arc::new((state.into(), Condvar::new()));
        let server = Self {
            port: listener.local_addr().unwrap().port(),
            shared: shared.clone(),
        };
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let mut state = shared.0.lock().unwrap();
                if state.is_closed {
                    return;
                }
                state.connections += 1;
                state.open += 1;
                let shared = shared.clone();
                std::thread::spawn(move || {
                    let _ = serve(&stream, &shared);
                    shared.0.lock().unwrap().open -= 1;
                    shared.1.notify_all();
                });
            }
        });
        server
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let result = change(&mut self.shared.0.lock().unwrap());
        self.shared.1.notify_all();
        result
    }

    pub fn behave(&self, script: impl Fn(&Call) -> Response + Send + Sync + 'static) {
        self.change(|state| state.script = Arc::new(script));
    }

    /// Keeps the call with this number, and all later ones, waiting for their responses.
    pub fn hold_from(&self, number: usize) {
        self.change(|state| state.held_from = number);
    }

    pub fn release(&self) {
        self.hold_from(usize::MAX);
    }

    pub fn calls(&self) -> Vec<Call> {
        self.change(|state| state.calls.clone())
    }

    pub fn count(&self) -> usize {
        self.change(|state| state.calls.len())
    }

    pub fn connections(&self) -> usize {
        self.change(|state| state.connections)
    }

    #[track_caller]
    fn wait_until(&self, holds: impl Fn(&State) -> bool) {
        let (state, changed) = &*self.shared;
        let waited = changed
            .wait_timeout_while(state.lock().unwrap(), PATIENCE, |state| !holds(state))
            .unwrap()
            .1;
        assert!(!waited.timed_out(), "the server waited in vain");
    }

    #[track_caller]
    pub fn wait_for(&self, count: usize) {
        self.wait_until(|state| state.calls.len() >= count);
    }

    /// Waits until all that a dead client sent has been read.
    pub fn wait_until_idle(&self) {
        // Connections are taken in order, so once this one is closed every earlier one is counted.
        let mut last = TcpStream::connect(("127.0.0.1", self.port)).unwrap();
        last.shutdown(std::net::Shutdown::Write)
            .and_then(|()| last.read_to_end(&mut Vec::new()))
            .unwrap();
        self.wait_until(|state| state.open == 0);
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.release();
        self.change(|state| state.is_closed = true);
        // This wakes the listener, so that it sees that it is closed.
        let _ = TcpStream::connect(("127.0.0.1", self.port));
    }
}

fn serve(mut stream: &TcpStream, (state, changed): &(Mutex<State>, Condvar)) -> io::Result<()> {
    let mut reader = BufReader::new(stream);
    loop {
        let mut call = read_call(&mut reader)?;
        let script = {
            let mut state = state.lock().unwrap();
            call.number = state.calls.len();
            state.calls.push(call.clone());
            changed.notify_all();
            changed
                .wait_while(state, |state| call.number >= state.held_from)
                .unwrap()
                .script
                .clone()
        };
        match script(&call) {
            Response::Http {
                status,
                headers,
                body,
            } => {
                let head = format!(
                    "HTTP/1.1 {status} Status\r\ncontent-length: {}\r\n{headers}",
                    body.len()
                );
                stream.write_all(
                    format!("{head}content-type: application/json\r\n\r\n{body}").as_bytes(),
                )?;
            }
            Response::HangUp => return Ok(()),
            Response::CutShort => {
                return stream.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 99\r\n\r\n{\"id");
            }
            Response::Silence => return io::copy(&mut reader, &mut io::sink()).map(drop),
        }
    }
}

fn read_call(reader: &mut BufReader<&TcpStream>) -> io::Result<Call> {
    let ended = || io::Error::from(io::ErrorKind::UnexpectedEof);
    let mut head = reader
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty());
    let path = head
        .next()
        .and_then(|line| Some(line.split(' ').nth(1)?.to_owned()))
        .ok_or_else(ended)?;
    let headers: BTreeMap<String, String> = head
        .filter_map(|line| {
            line.split_once(": ")
                .map(|(name, value)| (name.to_lowercase(), value.to_owned()))
        })
        .collect();
    let mut body = vec![
        0;
        headers
            .get("content-length")
            .and_then(|own| own.parse().ok())
            .ok_or_else(ended)?
    ];
    reader.read_exact(&mut body)?;
    Ok(Call {
        number: 0,
        path,
        headers,
        body: serde_json::from_slice::<Value>(&body)?,
    })
}
