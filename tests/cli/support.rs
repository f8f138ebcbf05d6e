//! Scratch folders, the binary, and reading what it wrote.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

/// An experiment of six products, small enough to fit in a moment.
pub const EXPERIMENT: &str = r#"
[experiment]
scenario = "You are choosing a bicycle."
none = "I would buy none of these."
tasks = 12
alternatives = 3
social = { name = "riders", levels = [0.0, 0.2, 0.5, 0.8, 1.0] }
attributes = [
  { name = "colour", levels = ["red", "green", "blue"] },
  { name = "size", levels = ["small", "large"] },
]
"#;

/// A study of [`EXPERIMENT`] with this many bundled personas, followed by `rest`.
pub fn study(personas: usize, rest: &str) -> String {
    format!("{EXPERIMENT}\n[personas]\ncount = {personas}\n\n{rest}")
}

/// The table of a population that is asked.
pub fn population(name: &str, model: &str) -> String {
    format!("[[populations]]\nname = '{name}'\nmodel = '{model}'\n")
}

/// The folder of other people's data that the opt-in tests read.
pub fn real_data() -> PathBuf {
    let folder =
        std::env::var_os("GROUNDSWELL_DATA").expect("this opt-in test needs GROUNDSWELL_DATA");
    fs::canonicalize(folder).expect("GROUNDSWELL_DATA names a folder")
}

/// A folder that is removed when the test ends.
pub struct Scratch(tempfile::TempDir);

/// How a command ended.
#[derive(Debug)]
pub struct Ended {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ended {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    /// The output of a command that must have succeeded.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, Some(0), "{}", self.stderr);
        self.stdout
    }

    /// Checks the exit code, and that stderr holds each of `phrases`.
    #[track_caller]
    pub fn fails(self, code: i32, phrases: &[&str]) {
        assert_eq!(self.code, Some(code), "{}", self.stderr);
        for phrase in phrases {
            assert!(
                self.stderr.contains(phrase),
                "no `{phrase}` in: {}",
                self.stderr
            );
        }
    }
}

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A folder that holds `study.toml`.
    pub fn with_study(text: &str) -> Self {
        let scratch = Self::new();
        scratch.write("study.toml", text);
        scratch
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// A CSV file's rows, by column name.
    pub fn rows(&self, name: &str) -> Vec<BTreeMap<String, String>> {
        csv::Reader::from_path(self.path(name))
            .unwrap()
            .deserialize()
            .map(Result::unwrap)
            .collect()
    }

    /// The binary with these space-separated arguments, and none of the caller's keys or proxies.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_groundswell"));
        command
            .args(arguments.split_whitespace())
            .current_dir(self.0.path())
            .env_clear()
            .stdin(Stdio::null());
        command
    }

    pub fn run(&self, arguments: &str) -> Ended {
        Ended::of(&mut self.command(arguments))
    }

    /// A hash of each result file in an output folder. The journal and the shards are not results.
    pub fn results(&self, out: &str) -> BTreeMap<PathBuf, String> {
        let root = self.path(out);
        let is_result = |path: &Path| {
            !["journal", "shards", "slurm", ".lock"]
                .iter()
                .any(|own| path.starts_with(own))
        };
        (files_under(&root).into_iter())
            .map(|path| (path.strip_prefix(&root).unwrap().to_owned(), path))
            .filter(|(name, _)| is_result(name))
            .map(|(name, path)| (name, blake3::hash(&fs::read(path).unwrap()).to_string()))
            .collect()
    }

    /// Copies just the journal's JSONL files from one output folder to another.
    pub fn copy_journal(&self, from: &str, to: &str) {
        for path in files_under(&self.path(from).join("journal")) {
            if path
                .extension()
                .is_some_and(|extension| extension == "jsonl")
            {
                self.write(
                    &format!("{to}/journal/{}", path.file_name().unwrap().display()),
                    fs::read(&path).unwrap(),
                );
            }
        }
    }
}

/// Every file in a folder and below it.
pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = folder
        .read_dir()
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path());
    paths
        .flat_map(|path| {
            if path.is_dir() {
                files_under(&path)
            } else {
                vec![path]
            }
        })
        .collect()
}

/// The number at a JSON pointer.
#[track_caller]
pub fn number(json: &Value, pointer: &str) -> f64 {
    json.pointer(pointer)
        .and_then(Value::as_f64)
        .unwrap_or_else(|| panic!("no number at {pointer}"))
}

/// The codes of a population's warnings in `summary.json`.
pub fn warnings<'j>(summary: &'j Value, population: &str) -> Vec<&'j str> {
    let all = summary["populations"][population]["warnings"]
        .as_array()
        .unwrap();
    all.iter()
        .map(|warning| warning["code"].as_str().unwrap())
        .collect()
}
