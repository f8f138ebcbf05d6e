//! What the unit tests share.

use proptest::test_runner::{Config, RngSeed};

use crate::conjoint::experiment::Experiment;
use crate::study::{Access, Session};
use crate::support::toml_file::TomlFile;
use crate::{Result, Run, Study};

/// Property tests that try the same cases on every run.
pub(crate) fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

/// A small experiment, with `extra` lines in its table.
pub(crate) fn experiment(extra: &str) -> (Experiment, TomlFile) {
    let text = format!(
        "none = 'Neither.'\ntasks = 12\nalternatives = 3\n{extra}\n\
         social = {{ name = 'peers', levels = [0.1, 0.5, 0.9] }}\n\
         attributes = [{{ name = 'colour', levels = ['red', 'green', 'blue'] }},\n\
         {{ name = 'size', levels = ['small', 'large'] }}]"
    );
    let file = TomlFile {
        path: "study.toml".into(),
        text,
    };
    (file.parse().unwrap(), file)
}

/// A study of the small experiment, whose population `own` is a mock with these `dials`.
pub(crate) struct Trial {
    pub study: Study,
    pub folder: tempfile::TempDir,
}

impl Trial {
    /// `extra` lines go in the experiment's table, and `rest` follows the population's.
    pub fn new(personas: usize, extra: &str, dials: &str, rest: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        crate::support::files::write(&folder.path().join("mocks/own.toml"), dials).unwrap();
        let text = format!(
            "personas.count = {personas}\n[experiment]\n{}\n[[populations]]\nname = 'own'\nmodel = 'mock/own'\n{rest}",
            experiment(extra).1.text
        );
        Self {
            study: Study::parse(&text, folder.path().join("study.toml")).unwrap(),
            folder,
        }
    }

    pub fn session<T: Send>(&self, work: impl FnOnce(&Session) -> Result<T> + Send) -> T {
        Run::new(&self.study).session(Access::Write, work).unwrap()
    }

    /// Each persona's true, unclipped threshold for each product.
    pub fn true_thresholds(&self) -> Vec<Vec<f64>> {
        let Study {
            experiment,
            personas,
            products,
            ..
        } = &self.study;
        let mock =
            crate::mock::MockProfile::load("own", &self.folder.path().join("mocks"), experiment)
                .unwrap();
        let of_persona = |persona| {
            let tastes = mock.tastes(experiment, Some(persona), &[]);
            products
                .iter()
                .map(|product| (tastes.none - tastes.utility(Some(&product.cells))) / tastes.social)
                .collect()
        };
        personas.iter().map(of_persona).collect()
    }
}

/// A tracker that no one watches or cancels.
pub(crate) fn untracked() -> crate::support::progress::Tracker {
    crate::support::progress::Monitor::default().track("", None)
}
