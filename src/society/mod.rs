//! Personas on a network who talk, remember and decide, beside what their thresholds forecast.
//!
//! A round reads a frozen [`world::World`] and commits in the order of nodes, so latency cannot
//! change history. Every draw is named by its purpose, round and node, so arms share their luck.

pub(crate) mod action;
mod agent;
mod asides;
mod cost;
mod events;
mod feed;
mod followers;
mod memory;
mod outcome;
mod play;
mod settings;
mod view;
mod wording;
mod world;

use std::sync::Arc;

pub(crate) use followers::{Background, SocietyFits};
use minijinja::context;
pub(crate) use outcome::{ArmOutcome, Opinions, SocietyOutcome};
pub(crate) use play::{ArmHistory, ArmScript};
use settings::PrivateQuestion;
pub(crate) use settings::{Conditions, SocietySettings};

use crate::conjoint::experiment::Product;
use crate::conjoint::persona::Persona;
use crate::llm::backend::message_tokens;
use crate::spread::diffusion::seed_count;
use crate::spread::network::Network;
use crate::spread::sweep::Mixing;
use crate::support::error::suggest;
use crate::support::seed::{Draw, Seed};
use crate::support::toml_file::TomlFile;
use crate::survey::Survey;
use crate::survey::prompt::Templates;
use crate::{Error, Result};

const MAX_DECISIONS: usize = 50_000_000;
/// What a prompt needs beyond its bare form, for a private question or a re-ask.
const SPARE_TOKENS: u64 = 30;

/// A society that has been read and checked.
pub(crate) struct Society {
    pub population: String,
    pub baseline: String,
    pub arms: Vec<Conditions>,
    pub network: Network,
    pub rounds: usize,
    /// The product's place among the study's, and its levels as prompts show them.
    pub product: usize,
    pub product_text: String,
    scenario: String,
    personas: Arc<Vec<Persona>>,
    templates: Templates,
    questions: Vec<PrivateQuestion>,
    prompt_tokens: u64,
    reflect_after: u32,
    seed: Seed,
    seeds: Vec<u32>,
    /// Each node's rank in the order in which nodes become live, so a larger share keeps the smaller's agents.
    ranks: Vec<u32>,
    /// The personas that a node can be: one list for each of the network's blocks, or just one.
    pools: Vec<Vec<usize>>,
}

impl Society {
    /// `names` are the live population's and the baseline's.
    pub fn load(
        settings: &SocietySettings,
        file: &TomlFile,
        survey: &Survey,
        products: &[Product],
        names: [String; 2],
    ) -> Result<Self> {
        let (experiment, personas) = (&survey.experiment, &survey.personas);
        let (arms, seed) = (
            settings.arms(file, personas)?,
            Seed::new(settings.seed.unwrap_or(experiment.seed)),
        );
        let product = settings.product.as_ref().map_or(Ok(0), |name| {
            products
                .iter()
                .position(|own| own.name == *name)
                .ok_or_else(|| {
                    let remedy = suggest(name, products.iter().map(|own| &own.name));
                    file.blame(
                        "society.product",
                        Error::input(format!("there is no product `{name}`")).remedy(remedy),
                    )
                })
        })?;
        let mut networks = settings
            .network
            .0
            .load(file, "society.network", personas, seed)?;
        let cause = format!(
            "this names {} networks, and a society lives on one",
            networks.len()
        );
        file.require(
            networks.len() == 1,
            "society.network",
            &cause,
            "keep one network in the file, and leave out `count`",
        )?;
        let (network, seed) = (networks.remove(0), seed.named("society"));
        if network.is_weighted() {
            tracing::info!(
                "{}: in a society every tie counts the same, so the weights are not used",
                network.name
            );
        }
        let nodes = network.nodes();
        let seeds: Vec<usize> = match (&settings.seeds, settings.seed_share.unwrap_or(0.05)) {
            (Some(labels), _) => labels
                .iter()
                .map(|label| network.node(label))
                .collect::<Result<_>>()
                .map_err(|error| file.blame("society.seeds", error))?,
            (None, 0.0) => Vec::new(),
            (None, share) => {
                seed.named("seeds").stream().permutation(nodes)[..seed_count(share, nodes)].to_vec()
            }
        };
        let everyone = seed.named("personas").stream().permutation(personas.len());
        let pools = network
            .groups
            .as_ref()
            .map_or(vec![everyone.clone()], |groups| {
                let members = |value: &String| {
                    everyone
                        .iter()
                        .copied()
                        .filter(|&who| personas[who].get(&groups.column) == Some(value))
                        .collect()
                };
                groups.values.iter().map(members).collect()
            });
        let levels = experiment
            .attributes
            .iter()
            .zip(&products[product].cells)
            .map(|(own, &cell)| format!("{}: {}", own.label(), own.text(cell)));
        let [population, baseline] = names;
        let society = Self {
            rounds: settings.rounds(),
            product_text: levels.collect::<Vec<_>>().join("; ").replace('\n', " "),
            scenario: experiment.scenario.trim().to_owned(),
            personas: personas.clone(),
            templates: survey.templates.clone(),
            questions: settings.questions.clone(),
            prompt_tokens: settings.prompt_tokens.unwrap_or(2_000),
            reflect_after: settings.reflect_after.unwrap_or(150),
            seeds: seeds
                .into_iter()
                .map(|node| node as u32)
                .collect::<std::collections::BTreeSet<_>>()
                .into_iter()
                .collect(),
            ranks: seed
                .named("live")
                .stream()
                .permutation(nodes)
                .into_iter()
                .map(|rank| rank as u32)
                .collect(),
            population,
            baseline,
            arms,
            network,
            product,
            seed,
            pools,
        };
        society.check_size(file)?;
        Ok(society)
    }

    fn check_size(&self, file: &TomlFile) -> Result<()> {
        let decisions: usize = self
            .arms
            .iter()
            .map(|arm| self.live_count(arm) * self.rounds)
            .sum();
        let cause = format!(
            "this society would make {decisions} decisions, past the limit of {MAX_DECISIONS}"
        );
        file.require(
            decisions <= MAX_DECISIONS,
            "society",
            &cause,
            "lower `live_share` or `rounds`",
        )?;
        let mut longest = 0;
        for persona in self.personas.iter() {
            longest = longest.max(message_tokens(&self.system(persona)?));
        }
        let needed = longest + self.longest_bare_prompt()? + SPARE_TOKENS;
        let cause = format!("a prompt needs about {needed} tokens before any feed or memory");
        file.require(
            needed <= self.prompt_tokens,
            "society.prompt_tokens",
            &cause,
            "raise `prompt_tokens`",
        )
    }

    /// A persona's interview is not here: it becomes the agent's first memories.
    fn system(&self, persona: &Persona) -> Result<String> {
        let persona = self.templates.persona(&Persona {
            text: None,
            ..persona.clone()
        })?;
        self.templates.render(
            "society-system",
            context! { persona, scenario => &*self.scenario, product => &*self.product_text },
        )
    }

    pub fn live_count(&self, arm: &Conditions) -> usize {
        Mixing::agent_count(self.network.nodes(), arm.live_share)
    }

    fn is_live(&self, arm: &Conditions, node: usize) -> bool {
        (self.ranks[node] as usize) < self.live_count(arm)
    }

    /// Whether a live agent takes its turn in this round.
    fn is_active(&self, arm: &Conditions, round: usize, node: usize) -> bool {
        arm.activity == 1.0
            || self
                .seed
                .named("activity")
                .numbered(round)
                .numbered(node)
                .stream()
                .chance(arm.activity)
    }

    fn block_of(&self, node: usize) -> usize {
        self.network
            .groups
            .as_ref()
            .map_or(0, |groups| groups.of_node[node] as usize)
    }

    /// The place of the persona that a node is when it is live.
    fn persona_of(&self, node: usize) -> usize {
        let pool = &self.pools[self.block_of(node)];
        pool[self.ranks[node] as usize % pool.len()]
    }

    fn label(&self, node: u32) -> String {
        self.network.label(node as usize).unwrap_or_default()
    }

    /// A hash of all that the agents' history depends on, apart from the model and the extras.
    pub fn fingerprint(&self) -> String {
        let prompts = (
            &self.scenario,
            &self.product_text,
            self.templates.texts(&Templates::SOCIETY),
            self.prompt_tokens,
        );
        let people = (
            &self.population,
            &self.baseline,
            &self.personas,
            &self.ranks,
            &self.seeds,
            self.network.fingerprint(),
        );
        crate::support::files::fingerprint(&(
            prompts,
            people,
            &self.arms,
            self.rounds,
            &self.questions,
            self.reflect_after,
        ))
    }
}

#[cfg(test)]
mod tests;
