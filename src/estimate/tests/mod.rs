//! Simulated surveys whose truth is known, fitted as a study would fit them.

mod by_hand;
mod real;
mod recovery;
mod warnings;

use super::*;
use crate::conjoint::choices::{Choice, Choices, Respondent};
use crate::conjoint::experiment::{Designer, Experiment, Product, Task};
use crate::conjoint::persona::{Persona, Trait};
use crate::mock::MockProfile;
use crate::support::seed::{Draw, Seed};
use crate::support::stats;
use crate::support::toml_file::TomlFile;

const PEOPLE: &str = "threshold = { mean = 0.6, sd = 0.2 }";

fn persona(id: usize, traits: &[(&str, &str)]) -> Persona {
    let own = |&(column, value): &(&str, &str)| Trait {
        column: column.into(),
        name: column.into(),
        value: value.into(),
    };
    Persona {
        id: id.to_string(),
        traits: traits.iter().map(own).collect(),
        text: None,
    }
}

struct Survey {
    experiment: Experiment,
    products: Vec<Product>,
    personas: Vec<Persona>,
    choices: Choices,
    /// Each respondent's true clipped threshold, averaged over the products.
    thresholds: Vec<f64>,
    settings: EstimateSettings,
}

impl Survey {
    /// Respondents with the tastes of the mock `profile`, whose utilities are divided by `noise`.
    /// Those with an odd id have `town = north`.
    fn new(respondents: usize, profile: &str, noise: f64, seed: u64) -> Self {
        Self::with_luck(respondents, profile, noise, seed, "answers")
    }

    /// Another `luck` gives the same respondents and tasks, and fresh answers.
    fn with_luck(respondents: usize, profile: &str, noise: f64, seed: u64, luck: &str) -> Self {
        let (experiment, file) = crate::testing::experiment(&format!("seed = {seed}"));
        let mock = TomlFile {
            path: "mock.toml".into(),
            text: format!("seed = {seed}\n{profile}"),
        };
        let (mock, designer) = (
            MockProfile::parse(&mock, &experiment).unwrap(),
            Designer::new(&experiment, &file).unwrap(),
        );
        let products = experiment.all_products(&file).unwrap();
        let personas: Vec<Persona> = (0..respondents)
            .map(|id| persona(id, &[("town", ["east", "north"][id % 2])]))
            .collect();
        let mut stream = Seed::new(seed).named(luck).stream();
        let (mut choices, mut thresholds) = (Choices::default(), Vec::new());
        for persona in &personas {
            let tastes = mock.tastes(&experiment, Some(persona), &[]);
            let answer = |task: Task| {
                let options = experiment.profiles(&task).map(Some).chain([None]);
                let mut chances: Vec<f64> =
                    options.map(|cells| tastes.utility(cells) / noise).collect();
                stats::softmax(&mut chances);
                Choice {
                    picked: stream.weighted(&chances) as u16,
                    repeat: 1,
                    task,
                }
            };
            let answers = designer
                .tasks(&persona.id)
                .into_iter()
                .map(answer)
                .collect();
            choices.respondents.push(Respondent {
                id: persona.id.clone(),
                choices: answers,
                gaps: 0,
            });
            let threshold = |product: &Product| {
                ((tastes.none - tastes.utility(Some(&product.cells))) / tastes.social)
                    .clamp(0.0, 1.0)
            };
            thresholds.extend(stats::average(products.iter().map(threshold)));
        }
        Self {
            experiment,
            products,
            personas,
            choices,
            thresholds,
            settings: EstimateSettings::default(),
        }
    }

    /// Varied and noisy, as people are.
    fn of_people(respondents: usize, seed: u64) -> Self {
        Self::new(respondents, PEOPLE, 1.0, seed)
    }

    fn each_choice(&mut self, change: impl FnMut(&mut Choice)) {
        self.choices
            .respondents
            .iter_mut()
            .flat_map(|own| &mut own.choices)
            .for_each(change);
    }

    fn measures(&self) -> Measures {
        Measures::new(&self.experiment, &self.products, &self.choices)
    }

    fn fit(&self) -> (Posterior, PopulationSummary) {
        let (fitted, held_out) = split_holdout(&self.choices, self.settings.holdout_tasks);
        let traits: Vec<_> = fitted
            .respondents
            .iter()
            .map(|own| self.personas.get(own.id.parse::<usize>().unwrap()))
            .collect();
        let (measures, covariates) = (
            &self.measures(),
            &Covariates::new(&self.settings.covariates, &traits).unwrap(),
        );
        let fitting = FitInputs {
            choices: &fitted,
            measures,
            covariates,
            settings: &self.settings,
            seed: Seed::new(1),
        };
        let posterior = fit(&fitting, &crate::testing::untracked()).unwrap();
        let answers = (&fitted, &held_out, self.choices.gaps());
        let summary = summarise(
            &posterior,
            measures,
            &self.experiment,
            answers,
            Evidence::Mock,
        );
        (posterior, summary)
    }

    /// Describes and checks part-worths as if they had been fitted elsewhere.
    fn import(&self, everyone: &[Vec<f64>]) -> PopulationSummary {
        let named: Vec<_> = everyone
            .iter()
            .enumerate()
            .map(|(id, own)| (id.to_string(), own.clone()))
            .collect();
        let (measures, none) = (self.measures(), Choices::default());
        let posterior = from_partworths(&named, &measures, Seed::new(1));
        summarise(
            &posterior,
            &measures,
            &self.experiment,
            (&self.choices, &none, 0),
            Evidence::Imported,
        )
    }
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64]) {
    let agree = found
        .iter()
        .zip(expected)
        .all(|(a, b)| a == b || (a - b).abs() < 1e-6);
    assert!(
        agree && found.len() == expected.len(),
        "{found:?} is not {expected:?}"
    );
}
