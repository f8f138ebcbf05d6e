//! Every parser that we wrote, behind one door. It is built only for tests and for `cargo fuzz`.
//!
//! An input is a parser's name, a line end, and the bytes for that parser. None may panic or hang.

use std::path::{Path, PathBuf};

use crate::conjoint::choices::ChoiceReader;
use crate::conjoint::experiment::{Coding, Designer, Experiment};
use crate::conjoint::persona::PersonaTable;
use crate::llm::backend::{Finish, Reply};
use crate::mock::MockProfile;
use crate::society::action;
use crate::support::files;
use crate::support::seed::Seed;
use crate::support::toml_file::TomlFile;
use crate::survey::prompt::{Card, Presentation, Templates, read_choice};
use crate::{Network, Result, Study};

const EXPERIMENT: &str = "none = 'Neither.'\ntasks = 2\nalternatives = 2\nsocial = { name = 'peers', levels = [0.1, 0.9] }\n\
    attributes = [{ name = 'colour', levels = ['red', 'blue'] }, { name = 'price', kind = 'numeric', levels = [2, 4] }]";

fn replies(text: &str, experiment: &Experiment, settings: &TomlFile) -> Result<bool> {
    let task = Designer::new(experiment, settings)?.tasks("1").remove(0);
    let card = Card::new(experiment, &task, Presentation::default(), Seed::new(0));
    let is_read = |finish| {
        let reply = Reply {
            finish,
            ..Reply::new(text)
        };
        read_choice(&reply, &card).is_ok()
            | action::read_decision(&reply, &[true, false]).is_ok()
            | action::read_reflection(&reply, 3, true, true).is_ok()
            | action::read_opinion(&reply).is_ok()
    };
    Ok(is_read(Finish::Complete) | is_read(Finish::Truncated))
}

fn attempt(parser: &[u8], bytes: &[u8], folder: &Path) -> Result<bool> {
    let settings = |text: String| TomlFile {
        path: folder.join("study.toml"),
        text,
    };
    let saved = |name: &str, bytes: &[u8]| -> PathBuf {
        std::fs::write(folder.join(name), bytes).expect("the scratch folder can be written");
        folder.join(name)
    };
    let (own, text) = (settings(EXPERIMENT.to_owned()), files::decode(bytes));
    let experiment: Experiment = own.parse()?;
    let import = ChoiceReader {
        experiment: &experiment,
        columns: &Default::default(),
        unchosen: None,
    };
    // Two files are parted by a line of two dashes.
    let halves = || text.split_once("\n--\n").unwrap_or((&text, ""));
    match parser {
        b"study" => drop(Study::parse(&text, folder.join("study.toml"))?),
        b"mock" => {
            drop(MockProfile::parse(&settings(text), &experiment)?.tastes(&experiment, None, &[]))
        }
        b"choices" => drop(import.read(&saved("input", bytes))?),
        b"sawtooth" => drop(import.read_sawtooth(
            &saved("input", halves().0.as_bytes()),
            &saved("second", halves().1.as_bytes()),
        )?),
        b"products" => drop(experiment.read_products(&saved("input", bytes))?),
        b"partworths" => drop(crate::estimate::read_partworths(
            &saved("input", bytes),
            &Coding::new(&experiment),
        )?),
        b"network" => drop(Network::read(saved("input", bytes))?.describe()),
        b"personas" => {
            drop([
                saved("input", halves().0.as_bytes()),
                saved("second", halves().1.as_bytes()),
            ]);
            let table = settings("file = 'input'\ncodes = 'second'\nweight = 'weight'".to_owned());
            for persona in table.parse::<PersonaTable>()?.load(&table, 0)? {
                Templates::bundled()?.persona(&persona)?;
            }
        }
        b"reply" => return replies(&text, &experiment, &own),
        b"journal" => {
            let line = serde_json::from_slice::<serde_json::Map<_, _>>(bytes)
                .map_or(text, |object| files::checksummed(&object));
            return Ok(
                !crate::llm::journal::tallies(&saved("input.jsonl", line.as_bytes()))?
                    .0
                    .is_empty(),
            );
        }
        _ => return Ok(false),
    }
    Ok(true)
}

/// Whether the parser that `input` names accepts the rest of it. Files are written in `folder`.
pub fn parse(input: &[u8], folder: &Path) -> bool {
    let end = input.iter().position(|&byte| byte == b'\n').unwrap_or(0);
    attempt(&input[..end], input.get(end + 1..).unwrap_or(&[]), folder)
        .map_err(|error| error.to_string())
        .unwrap_or(false)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::{Index, select};

    fn seeds() -> Vec<Vec<u8>> {
        let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("fuzz/seeds");
        let paths: std::collections::BTreeSet<_> = folder
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .collect();
        paths
            .into_iter()
            .map(|path| std::fs::read(path).unwrap())
            .collect()
    }

    #[test]
    fn every_seed_is_accepted() {
        let folder = tempfile::tempdir().unwrap();
        for seed in seeds() {
            assert!(
                super::parse(&seed, folder.path()),
                "{}",
                String::from_utf8_lossy(&seed)
            );
        }
    }

    const PIECES: [&str; 18] = [
        "", ",", ";", "\"", "\n", "\t", "-", "0", "9", "1e999", "NaN", "%", "é", "\0", "[", "]",
        "<", "{",
    ];

    proptest! {
        #![proptest_config(crate::testing::seeded(3_000))]
        #[test]
        fn no_damaged_seed_panics(mut input in select(seeds()), edits in prop::collection::vec((any::<Index>(), 0..4usize, select(&PIECES[..])), 1..4)) {
            for (place, length, piece) in edits {
                let start = place.index(input.len());
                input.splice(start..(start + length).min(input.len()), piece.bytes());
            }
            super::parse(&input, tempfile::tempdir().unwrap().path());
        }
    }
}
