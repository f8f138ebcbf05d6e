//! The `[society]` table in the light of the whole study.

use super::Study;
use crate::society::{Society, SocietyPopulations, SocietySettings};
use crate::{Error, Result};

impl Study {
    pub(super) fn load_society(&self, settings: &SocietySettings) -> Result<Society> {
        self.require_thresholds("society")?;

        let population = self.live_population(settings)?;
        let baseline = settings.baseline.as_ref().unwrap_or(population);
        self.population_named(baseline, "society.baseline")?;

        let populations = SocietyPopulations {
            live: population.clone(),
            baseline: baseline.clone(),
        };
        Society::from_settings(
            settings,
            &self.file,
            self.asked_survey(),
            &self.products,
            populations,
        )
    }

    /// The name of the population that the table names, or else of the only one that is asked.
    fn live_population(&self, settings: &SocietySettings) -> Result<&String> {
        if let Some(name) = &settings.population {
            return Ok(&self.model_named(name, "society.population")?.name);
        }
        if let [only] = self.asked().collect::<Vec<_>>()[..] {
            return Ok(&only.name);
        }

        let error = Error::input("it is not clear whose agents live in this society")
            .remedy("name a population that has a `model`, as in `population = \"haiku\"`");
        Err(self.file.blame("society", error))
    }
}
