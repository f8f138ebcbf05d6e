//! Reading the optional parts of a study that ask a model: the audit, its judges, and the society.

use super::population::{Context, PopulationTable};
use super::{AskedModel, Origin, Study};
use crate::Result;
use crate::audit::Arm;
use crate::society::{Society, SocietySettings};

const MAX_JUDGES: usize = 10;

pub(super) fn load_judges(
    tables: &[PopulationTable],
    context: &Context,
) -> Result<Vec<AskedModel>> {
    let (file, mut judges) = (context.file, Vec::<AskedModel>::new());
    file.require(
        tables.len() <= MAX_JUDGES,
        "judges",
        &format!("there are more than {MAX_JUDGES} judges"),
        "keep a few",
    )?;
    for (place, table) in tables.iter().enumerate() {
        let key = format!("judges.{place}");
        let judge = match table.load(context, &key)?.origin {
            Origin::Asked(asked) => Some(*asked),
            Origin::Read { .. } => None,
        };
        file.require(
            judge.is_some(),
            &key,
            "a judge must be a model",
            "give it a `model`",
        )?;
        let is_new = judges
            .iter()
            .all(|other| judge.iter().all(|own| own.name != other.name));
        file.require(
            is_new,
            &format!("{key}.name"),
            "two judges have this name",
            "rename one",
        )?;
        judges.extend(judge);
    }
    Ok(judges)
}

impl Study {
    /// The population that `key` names, which must be asked.
    fn asked_named(&self, name: &str, key: &str) -> Result<&AskedModel> {
        let asked = self.populations[self.place_of(name, key)?].asked();
        let error = || {
            crate::Error::input(format!("`{name}` is read from a file, and cannot be asked"))
                .remedy("name a population with a `model`")
        };
        asked.ok_or_else(|| self.file.blame(key, error()))
    }

    /// The populations that the audit asks.
    pub(super) fn audited(&self) -> impl Iterator<Item = &AskedModel> {
        let is_named = |asked: &&AskedModel| {
            self.audit
                .populations
                .as_ref()
                .is_none_or(|names| names.contains(&asked.name))
        };
        self.populations
            .iter()
            .filter_map(|own| own.asked())
            .filter(is_named)
    }

    /// Each audited population's arms. Without thresholds there is nothing for an arm to move.
    pub(super) fn audit_arms(&self) -> Result<Vec<(&AskedModel, Vec<Arm>)>> {
        let has_arms = self.has_thresholds() && self.audit.arms.len() + self.audit.custom.len() > 0;
        let surveys = self.survey.iter().filter(|_| has_arms).cycle();
        self.audited()
            .zip(surveys)
            .map(|(asked, survey)| {
                Ok((
                    asked,
                    Arm::all(&self.audit, survey, &asked.sampling, &self.file)?,
                ))
            })
            .collect()
    }

    pub(super) fn load_audit(&mut self) -> Result<()> {
        self.audit.validate(&self.file)?;
        self.audit
            .populations
            .iter()
            .flatten()
            .try_for_each(|name| self.asked_named(name, "audit.populations").map(drop))?;
        let remedy = "add a population with a `model`, or remove the judges";
        self.file.require(
            self.judges.is_empty() || self.survey.is_some(),
            "judges",
            "no population is asked, so there is no prompt to judge",
            remedy,
        )?;
        if self.wants_audit {
            self.audit_arms()?;
        }
        let observed = self
            .audit
            .observed
            .iter()
            .zip(0..)
            .map(|(own, place)| own.load(&self.file, &format!("audit.observed.{place}")));
        self.observed = observed.collect::<Result<_>>()?;
        Ok(())
    }

    pub(super) fn load_society(&self, settings: &SocietySettings) -> Result<Society> {
        self.require_thresholds("society")?;
        let mut asked = self.populations.iter().filter_map(|own| own.asked());
        let is_clear = settings.population.is_some() || asked.clone().count() == 1;
        let remedy = "name a population that has a `model`, as in `population = \"haiku\"`";
        self.file.require(
            is_clear,
            "society",
            "it is not clear whose agents live in this society",
            remedy,
        )?;
        let name = settings
            .population
            .as_ref()
            .or_else(|| asked.next().map(|own| &own.name))
            .map_or("", String::as_str);
        let population = self.asked_named(name, "society.population")?.name.clone();
        let baseline = settings
            .baseline
            .clone()
            .unwrap_or_else(|| population.clone());
        self.place_of(&baseline, "society.baseline")?;
        let survey = self
            .survey
            .as_ref()
            .expect("a study with an asked population has a survey");
        Society::load(
            settings,
            &self.file,
            survey,
            &self.products,
            [population, baseline],
        )
    }
}
