//! A small study with a server of its own.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use super::server::Server;
use crate::support::{EXPERIMENT, Ended, Scratch, files_under, population};

pub const TASKS: usize = 12;
pub const VENDORS: [&str; 8] = [
    "openai",
    "azure",
    "anthropic",
    "gemini",
    "deepseek",
    "openrouter",
    "ollama",
    "openai-compatible",
];

pub struct Lab {
    pub scratch: Scratch,
    pub server: Server,
}

/// The personas p1, p2 and so on, each of whom is told its name.
pub fn people(count: usize) -> String {
    (1..=count).fold("id,name\n".to_owned(), |table, number| {
        table + &format!("p{number},p{number}\n")
    })
}

/// The `answers.csv` that this many personas give when nothing goes wrong.
pub fn clean_answers(personas: usize) -> String {
    let lab = Lab::new("openai", personas, "");
    lab.elicit("").ok();
    lab.answers()
}

impl Lab {
    /// One population, `bot`, asks the model `m` at the server. `keys` are further lines of its table.
    pub fn new(vendor: &str, personas: usize, keys: &str) -> Self {
        let (server, bot) = (Server::start(), population("bot", &format!("{vendor}/m")));
        let address = format!("base_url = '{}/v1'", server.url());
        let study =
            format!("{EXPERIMENT}\n[personas]\nfile = 'people.csv'\n\n{bot}{address}\n{keys}\n");
        let scratch = Scratch::with_study(&study);
        scratch.write("people.csv", people(personas));
        Self { scratch, server }
    }

    #[track_caller]
    pub fn edit(&self, old: &str, new: &str) {
        let study = self.scratch.read("study.toml");
        assert!(study.contains(old), "no `{old}` in the study");
        self.scratch
            .write("study.toml", study.replacen(old, new, 1));
    }

    /// Leaves the address to a variable.
    pub fn without_base_url(self) -> Self {
        self.edit("base_url =", "# base_url =");
        self
    }

    pub fn elicit(&self, flags: &str) -> Ended {
        self.elicit_with(flags, &[])
    }

    pub fn elicit_with(&self, flags: &str, variables: &[(&str, &str)]) -> Ended {
        Ended::of(
            self.scratch
                .command(&format!("elicit study.toml {flags}"))
                .envs(variables.iter().copied()),
        )
    }

    /// The number of calls that a successful `elicit` makes.
    #[track_caller]
    pub fn calls_to_finish(&self) -> usize {
        let before = self.server.count();
        self.elicit("").ok();
        self.server.count() - before
    }

    #[track_caller]
    pub fn answers(&self) -> String {
        self.scratch.read("out/populations/bot/answers.csv")
    }

    /// The persona of each answer with this outcome.
    pub fn with_outcome(&self, outcome: &str) -> Vec<String> {
        let rows = self
            .scratch
            .rows("out/populations/bot/answers.csv")
            .into_iter();
        rows.filter(|row| row["outcome"] == outcome)
            .map(|row| row["respondent"].clone())
            .collect()
    }

    pub fn segments(&self) -> Vec<PathBuf> {
        let mut paths = files_under(&self.scratch.path("out/journal"));
        paths.retain(|path| {
            path.extension()
                .is_some_and(|extension| extension == "jsonl")
        });
        paths.sort();
        paths
    }

    /// Every line of the journal that is whole JSON.
    pub fn records(&self) -> Vec<Value> {
        let texts: Vec<String> = self
            .segments()
            .iter()
            .map(|path| fs::read_to_string(path).unwrap())
            .collect();
        texts
            .iter()
            .flat_map(|text| text.lines())
            .filter_map(|line| serde_json::from_str(line).ok())
            .collect()
    }

    /// The persona and turn of every reply in the journal.
    pub fn journalled(&self) -> BTreeSet<(String, usize)> {
        let name = |record: &Value| {
            let turn = record["step"]
                .as_str()
                .unwrap()
                .trim_start_matches("task ")
                .parse()
                .unwrap();
            (record["respondent"].as_str().unwrap().to_owned(), turn)
        };
        self.records()
            .iter()
            .filter(|record| record["reply"].is_object())
            .map(name)
            .collect()
    }
}
