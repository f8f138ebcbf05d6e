//! What the unit tests share.

use proptest::test_runner::{Config, RngSeed};

use crate::experiment::Experiment;
use crate::settings::Settings;

/// Property tests that try the same cases on every run.
pub(crate) fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// A small experiment, with `extra` lines in its table.
pub(crate) fn experiment(extra: &str) -> (Experiment, Settings) {
    let text = format!(
        "none = 'Neither.'\ntasks = 12\nalternatives = 3\n{extra}\n\
         social = {{ name = 'peers', levels = [0.1, 0.5, 0.9] }}\n\
         attributes = [{{ name = 'colour', levels = ['red', 'green', 'blue'] }},\n\
         {{ name = 'size', levels = ['small', 'large'] }}]"
    );
    let file = Settings { path: "study.toml".into(), text };
    (file.parse().unwrap(), file)
}
