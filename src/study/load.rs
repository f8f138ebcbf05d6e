//! Reading a study. Everything that can be wrong with it is found here, before any call or write.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use serde::Deserialize;

use super::population::{Context, PopulationTable};
use super::sections::load_judges;
use super::{Origin, Population, Study};
use crate::audit::AuditSettings;
use crate::conjoint::choices::{ChoiceReader, design_faults};
use crate::conjoint::experiment::{Designer, Experiment, Task};
use crate::conjoint::persona::{Persona, PersonaTable};
use crate::estimate::{Covariates, EstimateSettings};
use crate::llm::backend::Prices;
use crate::society::SocietySettings;
use crate::spread::network::Network;
use crate::spread::sweep::DiffusionSettings;
use crate::support::error::suggest;
use crate::support::seed::Seed;
use crate::support::toml_file::TomlFile;
use crate::survey::prompt::{Presentation, Templates};
use crate::survey::{Survey, Tasks};
use crate::{Error, Result};

const FORMAT: u64 = 1;
const MAX_POPULATIONS: usize = 100;
const MAX_ANSWERS: usize = 50_000_000;
/// Larger networks are generated only when a stage needs them.
const EAGER_NODES: usize = 200_000;
/// A design is judged on this many tasks: enough that no fault of it is mere chance.
const TRIAL_TASKS: usize = 2_000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StudyFile {
    #[serde(rename = "format")]
    _format: Option<u64>,
    name: Option<String>,
    #[serde(default)]
    seed: u64,
    prices: Option<String>,
    experiment: Experiment,
    personas: Option<PersonaTable>,
    populations: Vec<PopulationTable>,
    #[serde(default)]
    estimate: EstimateSettings,
    diffusion: Option<DiffusionSettings>,
    audit: Option<AuditSettings>,
    #[serde(default)]
    judges: Vec<PopulationTable>,
    society: Option<SocietySettings>,
}

impl Study {
    /// Reads a study file and all that it names. Paths in it are relative to the file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let path = if path.is_dir() {
            path.join("study.toml")
        } else {
            path.to_owned()
        };
        if !path.exists() {
            return Err(Error::input("there is no such study")
                .in_file(&path)
                .remedy("check the path, or start one with `groundswell init DIR`"));
        }
        Self::from_settings(TomlFile::read(&path)?)
    }

    /// Reads `text` as if it were the study file at `path`, which need not exist.
    pub fn parse(text: &str, path: impl AsRef<Path>) -> Result<Self> {
        Self::from_settings(TomlFile {
            path: path.as_ref().to_owned(),
            text: text.to_owned(),
        })
    }

    fn from_settings(file: TomlFile) -> Result<Self> {
        // The version is read first, since a newer format may have keys that this one lacks.
        let format = file
            .parse::<toml::Table>()?
            .get("format")
            .and_then(toml::Value::as_integer)
            .unwrap_or(FORMAT as i64);
        let cause =
            format!("this study has format {format}, and this Groundswell reads format {FORMAT}");
        file.require(
            format == FORMAT as i64,
            "format",
            &cause,
            "upgrade Groundswell, or write `format = 1`",
        )?;
        let StudyFile {
            name,
            seed,
            prices,
            experiment,
            personas,
            populations,
            estimate,
            diffusion,
            audit,
            judges,
            society,
            ..
        } = file.parse()?;
        experiment.validate(&file)?;
        estimate.validate(&file, experiment.tasks)?;
        diffusion
            .iter()
            .try_for_each(|diffusion| diffusion.validate(&file))?;
        let prices = match prices {
            Some(path) => Prices::parse(&TomlFile::read(&file.file("prices", &path)?)?)?,
            None => Prices::bundled()?,
        };
        let has_personas = personas.is_some();
        let table = personas.unwrap_or_default();
        let context = Context {
            file: &file,
            experiment: &experiment,
            personas: &table,
            prices: &prices,
        };
        let (populations, judges) = (
            load_populations(&populations, &context)?,
            load_judges(&judges, &context)?,
        );
        let is_asked = populations
            .iter()
            .any(|population| population.asked().is_some());
        let has_blocks = diffusion
            .iter()
            .flat_map(|own| &own.networks)
            .any(|source| source.0.needs_personas());
        let personas = if is_asked || has_blocks || has_personas {
            table.load(&file, experiment.seed)?
        } else {
            Vec::new()
        };
        let mut study = Self {
            name: name
                .filter(|name| !name.trim().is_empty())
                .unwrap_or_else(|| {
                    file.path
                        .file_stem()
                        .unwrap_or_default()
                        .to_string_lossy()
                        .into_owned()
                }),
            personas: Arc::new(personas),
            survey: None,
            products: Vec::new(),
            networks: OnceLock::new(),
            prices_date: prices.date,
            wants_audit: audit.is_some(),
            audit: audit.unwrap_or_default(),
            observed: Vec::new(),
            society: None,
            judges,
            file,
            seed,
            experiment,
            populations,
            estimate,
            diffusion,
        };
        study.products = study.load_products()?;
        study.survey = is_asked.then(|| study.load_survey()).transpose()?;
        study.check_populations()?;
        study.check_diffusion()?;
        study.load_audit()?;
        study.society = society
            .map(|settings| study.load_society(&settings))
            .transpose()?;
        Ok(study)
    }

    fn load_products(&self) -> Result<Vec<crate::conjoint::experiment::Product>> {
        let in_diffusion = self
            .diffusion
            .as_ref()
            .and_then(|own| own.products.as_ref());
        match (in_diffusion, &self.experiment.products) {
            (Some(_), Some(_)) => Err(self.file.blame(
                "diffusion.products",
                Error::input("`products` is set under [experiment] too").remedy("keep one"),
            )),
            (Some(path), None) => self
                .experiment
                .read_products(&self.file.file("diffusion.products", path)?),
            (None, Some(path)) => self
                .experiment
                .read_products(&self.file.file("experiment.products", path)?),
            (None, None) if self.experiment.has_thresholds() => {
                self.experiment.all_products(&self.file)
            }
            (None, None) => self.experiment.prohibitions(&self.file).map(|_| Vec::new()),
        }
    }

    fn load_survey(&self) -> Result<Survey> {
        let (file, experiment) = (&self.file, &self.experiment);
        let tasks = match &experiment.tasks_from {
            Some(source) => self.copied_tasks(source)?,
            None => {
                let designer = Designer::new(experiment, file)?;
                let trial: Vec<Task> = (0..TRIAL_TASKS.div_ceil(experiment.tasks))
                    .flat_map(|number| designer.tasks(&number.to_string()))
                    .collect();
                let faults = design_faults(experiment, trial.iter());
                let cause = format!(
                    "this design cannot tell every effect apart: {}",
                    faults.join("; ")
                );
                file.require(
                    faults.is_empty(),
                    "experiment.prohibited",
                    &cause,
                    "prohibit fewer pairs, or merge the attributes",
                )?;
                Tasks::Designed(designer)
            }
        };
        let templates = Templates::bundled()?.overridden_from(&file.folder().join("prompts"))?;
        let survey = Survey {
            experiment: experiment.clone(),
            personas: self.personas.clone(),
            tasks,
            templates,
            presentation: Presentation::default(),
        };
        survey.templates.reask(&survey.sample(false)?.1)?;
        Ok(survey)
    }

    fn copied_tasks(&self, source: &str) -> Result<Tasks> {
        let read;
        let choices = match self
            .populations
            .iter()
            .find(|own| own.name == source)
            .map(|own| &own.origin)
        {
            Some(Origin::Read { choices, .. }) => choices,
            _ => {
                let import = ChoiceReader {
                    experiment: &self.experiment,
                    columns: &Default::default(),
                    unchosen: None,
                };
                read = import.read(&self.file.file("experiment.tasks_from", source)?)?;
                &read
            }
        };
        let seen = choices.filtered(|own, choice| choice.repeat == own.choices[0].repeat);
        let tasks: std::collections::HashMap<String, Vec<Task>> = seen
            .respondents
            .into_iter()
            .map(|own| {
                (
                    own.id,
                    own.choices.into_iter().map(|choice| choice.task).collect(),
                )
            })
            .collect();
        if let Some(persona) = self
            .personas
            .iter()
            .find(|persona| !tasks.contains_key(&persona.id))
        {
            let error = Error::input(format!(
                "the persona `{}` has no counterpart in `{source}`",
                persona.id
            ));
            return Err(self.file.blame(
                "experiment.tasks_from",
                error.remedy(
                    "use those respondents' demographics as the personas, with the same ids",
                ),
            ));
        }
        Ok(Tasks::Copied(Arc::new(tasks)))
    }

    fn check_populations(&self) -> Result<()> {
        for population in &self.populations {
            let everyone = match &population.origin {
                Origin::Asked(asked) => {
                    let answers =
                        self.personas.len() * self.experiment.tasks * usize::from(asked.repeats);
                    let cause = format!(
                        "`{}` would give {answers} answers, past the limit of {MAX_ANSWERS}",
                        asked.name
                    );
                    self.file.require(
                        answers <= MAX_ANSWERS,
                        &asked.key,
                        &cause,
                        "use fewer personas, tasks or repeats",
                    )?;
                    &self.personas[..]
                }
                Origin::Read {
                    partworths: Some(_),
                    ..
                } => continue,
                Origin::Read { choices, .. } => {
                    for fault in
                        design_faults(&self.experiment, choices.all().map(|choice| &choice.task))
                    {
                        tracing::warn!("{}: {fault}", population.name);
                    }
                    self.traits_of(population)
                }
            };
            Covariates::new(
                &self.estimate.covariates,
                &everyone.iter().map(Some).collect::<Vec<_>>(),
            )
            .map_err(|error| self.file.blame("estimate.covariates", error))?;
        }
        Ok(())
    }

    /// The table in which a population's respondents can be looked up by id.
    pub(crate) fn traits_of<'s>(&'s self, population: &'s Population) -> &'s [Persona] {
        match &population.origin {
            Origin::Read { demographics, .. } if !demographics.is_empty() => demographics,
            _ => &self.personas,
        }
    }

    fn check_diffusion(&self) -> Result<()> {
        let (Some(diffusion), file) = (&self.diffusion, &self.file) else {
            return Ok(());
        };
        self.require_thresholds("diffusion")?;
        if let Some(baseline) = &diffusion.baseline {
            self.place_of(baseline, "diffusion.baseline")?;
        }
        let size = |networks| {
            diffusion.size(
                file,
                self.populations.len().max(2) - 1,
                networks,
                self.products.len(),
            )
        };
        let generated: Vec<(usize, usize)> = diffusion
            .networks
            .iter()
            .map(|source| source.0.generated())
            .collect();
        size(generated.iter().map(|own| own.0.max(1)).sum())?;
        if generated
            .iter()
            .map(|(count, nodes)| count * nodes)
            .sum::<usize>()
            <= EAGER_NODES
        {
            return size(self.networks()?.len()).map(drop);
        }
        for (place, source) in diffusion
            .networks
            .iter()
            .enumerate()
            .filter(|(_, source)| source.0.generated().0 == 0)
        {
            source.0.load(
                file,
                &format!("diffusion.networks.{place}"),
                &[],
                Seed::new(0),
            )?;
        }
        Ok(())
    }

    pub(crate) fn has_thresholds(&self) -> bool {
        self.experiment.has_thresholds() && !self.products.is_empty()
    }

    pub(crate) fn require_thresholds(&self, key: &str) -> Result<()> {
        let remedy = "give [experiment] a `none` option and a `social` signal, and `levels` to numeric attributes";
        self.file.require(
            self.has_thresholds(),
            key,
            "this experiment yields no thresholds",
            remedy,
        )
    }

    /// The place of the population that `key` names.
    pub(crate) fn place_of(&self, name: &str, key: &str) -> Result<usize> {
        self.populations
            .iter()
            .position(|own| own.name == name)
            .ok_or_else(|| {
                let remedy = suggest(name, self.populations.iter().map(|own| &own.name));
                self.file.blame(
                    key,
                    Error::input(format!("there is no population `{name}`")).remedy(remedy),
                )
            })
    }

    /// The place of the baseline: the one that `[diffusion]` names, or else the first.
    pub(crate) fn baseline(&self) -> usize {
        let name = self
            .diffusion
            .as_ref()
            .and_then(|own| own.baseline.as_ref());
        self.populations
            .iter()
            .position(|own| Some(&own.name) == name)
            .unwrap_or(0)
    }

    /// The sweep's networks. Generated ones follow the experiment's seed, so `--seed` keeps them.
    pub(crate) fn networks(&self) -> Result<&[Network]> {
        if let Some(networks) = self.networks.get() {
            return Ok(networks);
        }
        let mut networks: Vec<Network> = Vec::new();
        for (place, source) in self
            .diffusion
            .iter()
            .flat_map(|own| &own.networks)
            .enumerate()
        {
            let key = format!("diffusion.networks.{place}");
            for network in source.0.load(
                &self.file,
                &key,
                &self.personas,
                Seed::new(self.experiment.seed),
            )? {
                let is_new = networks.iter().all(|other| other.name != network.name);
                self.file.require(
                    is_new,
                    &key,
                    &format!("two networks are named `{}`", network.name),
                    "give one of them a `name`",
                )?;
                networks.push(network);
            }
        }
        Ok(self.networks.get_or_init(|| networks))
    }
}

fn load_populations(tables: &[PopulationTable], context: &Context) -> Result<Vec<Population>> {
    let file = context.file;
    let cause = format!("there are {} populations", tables.len());
    file.require(
        (1..=MAX_POPULATIONS).contains(&tables.len()),
        "populations",
        &cause,
        &format!("list from 1 to {MAX_POPULATIONS}"),
    )?;
    let mut populations: Vec<Population> = Vec::new();
    for (place, table) in tables.iter().enumerate() {
        let population = table.load(context, &format!("populations.{place}"))?;
        // Some systems cannot tell folders apart by letter case.
        let is_new = populations
            .iter()
            .all(|other| other.name.to_lowercase() != population.name.to_lowercase());
        file.require(
            is_new,
            &format!("populations.{place}.name"),
            "two populations have this name",
            "rename one",
        )?;
        populations.push(population);
    }
    Ok(populations)
}
