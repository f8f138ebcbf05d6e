//! From a study's `[society]` table to a checked [`Society`].

use super::view::SPARE_TOKENS;
use super::{Society, SocietySettings};
use crate::conjoint::experiment::Product;
use crate::conjoint::persona::Persona;
use crate::llm::backend::message_tokens;
use crate::spread::diffusion::seed_count;
use crate::spread::network::Network;
use crate::support::error::suggest;
use crate::support::seed::{Draw, Seed};
use crate::support::toml_file::{TextOr, TomlFile};
use crate::survey::Survey;
use crate::{Error, Result};

const DEFAULT_SEED_SHARE: f64 = 0.05;
const DEFAULT_PROMPT_TOKENS: u64 = 2_000;
const DEFAULT_REFLECT_AFTER: u32 = 150;

/// The most decisions that all of a society's arms may make together.
const MAX_DECISIONS: usize = 50_000_000;

/// The names of the two populations behind a society, which may be the same.
pub(crate) struct SocietyPopulations {
    /// The population whose personas are the live agents.
    pub live: String,
    /// The population whose thresholds the other nodes follow.
    pub baseline: String,
}

impl Society {
    /// Checks `settings`, loads the network, and draws the seeds and the live agents.
    pub fn from_settings(
        settings: &SocietySettings,
        file: &TomlFile,
        survey: &Survey,
        products: &[Product],
        populations: SocietyPopulations,
    ) -> Result<Self> {
        let experiment = &survey.experiment;
        let personas = &survey.personas;
        let root_seed = Seed::new(settings.seed.unwrap_or(experiment.seed));

        let arms = settings.checked_arms(file, personas)?;
        let product = find_product(settings, file, products)?;
        let network = load_network(settings, file, personas, root_seed)?;

        let seed = root_seed.named("society");
        let seeds = choose_seeds(settings, file, &network, seed)?;
        let persona_pools = persona_pools(personas, &network, seed);
        let ranks = seed.named("live").stream().permutation(network.nodes());

        let society = Self {
            population: populations.live,
            baseline: populations.baseline,
            arms,
            network,
            rounds: settings.rounds(),
            product,
            product_text: describe_product(survey, &products[product]),
            scenario: experiment.scenario.trim().to_owned(),
            personas: personas.clone(),
            templates: survey.templates.clone(),
            questions: settings.questions.clone(),
            prompt_tokens: settings.prompt_tokens.unwrap_or(DEFAULT_PROMPT_TOKENS),
            reflect_after: settings.reflect_after.unwrap_or(DEFAULT_REFLECT_AFTER),
            seed,
            seeds,
            ranks: ranks.into_iter().map(|rank| rank as u32).collect(),
            persona_pools,
        };
        society.check_decisions(file)?;
        society.check_prompt_tokens(file)?;
        // An English study's own templates may rely on what its settings never show.
        if !survey.templates.language().is_english {
            society.try_templates()?;
        }
        Ok(society)
    }

    fn check_decisions(&self, file: &TomlFile) -> Result<()> {
        let mut decisions = 0;
        for arm in &self.arms {
            decisions += self.live_count(arm) * self.rounds;
        }

        file.require(
            decisions <= MAX_DECISIONS,
            "society",
            &format!(
                "this society would make {decisions} decisions, past the limit of {MAX_DECISIONS}"
            ),
            "lower `live_share` or `rounds`",
        )
    }

    /// Checks that every persona's prompts fit the budget once all that can be cut is gone.
    fn check_prompt_tokens(&self, file: &TomlFile) -> Result<()> {
        let mut longest_system = 0;
        for persona in self.personas.iter() {
            longest_system = longest_system.max(message_tokens(&self.system_message(persona)?));
        }

        let needed = longest_system + self.longest_bare_prompt()? + SPARE_TOKENS;
        file.require(
            needed <= self.prompt_tokens,
            "society.prompt_tokens",
            &format!("a prompt needs about {needed} tokens before any feed or memory"),
            "raise `prompt_tokens`",
        )
    }
}

/// The index of the product that the settings name, or else of the first.
fn find_product(
    settings: &SocietySettings,
    file: &TomlFile,
    products: &[Product],
) -> Result<usize> {
    let Some(name) = &settings.product else {
        return Ok(0);
    };
    if let Some(index) = products.iter().position(|product| product.name == *name) {
        return Ok(index);
    }

    let remedy = suggest(name, products.iter().map(|product| &product.name));
    let error = Error::input(format!("there is no product `{name}`")).remedy(remedy);
    Err(file.blame("society.product", error))
}

/// A product's levels on one line, as in `colour: green; size: small`.
fn describe_product(survey: &Survey, product: &Product) -> String {
    let language = survey.templates.language();
    let mut levels = Vec::new();
    for (attribute, &cell) in survey.experiment.attributes.iter().zip(&product.cells) {
        levels.push((attribute.label(), language.level(attribute, cell)));
    }

    let features = levels.iter().map(|(name, value)| (&**name, &**value));
    language.features(features).replace('\n', " ")
}

fn load_network(
    settings: &SocietySettings,
    file: &TomlFile,
    personas: &[Persona],
    seed: Seed,
) -> Result<Network> {
    let key = "society.network";
    let TextOr(source) = &settings.network;
    let mut networks = source.load(file, key, personas, seed)?;

    let count = networks.len();
    file.require(
        count == 1,
        key,
        &format!("this names {count} networks, and a society lives on one"),
        "keep one network in the file, and leave out `count`",
    )?;

    let network = networks.remove(0);
    if network.is_weighted() {
        tracing::info!(
            "{}: in a society every tie counts the same, so the weights are not used",
            network.name
        );
    }
    Ok(network)
}

/// The nodes that start as adopters, in rising order: those that are named, or a random share.
fn choose_seeds(
    settings: &SocietySettings,
    file: &TomlFile,
    network: &Network,
    seed: Seed,
) -> Result<Vec<u32>> {
    let share = settings.seed_share.unwrap_or(DEFAULT_SEED_SHARE);
    let mut seeds = Vec::new();
    if let Some(labels) = &settings.seeds {
        for label in labels {
            let node = network
                .node(label)
                .map_err(|error| file.blame("society.seeds", error))?;
            seeds.push(node as u32);
        }
    } else if share != 0.0 {
        let shuffled = seed.named("seeds").stream().permutation(network.nodes());
        for &node in &shuffled[..seed_count(share, network.nodes())] {
            seeds.push(node as u32);
        }
    }

    seeds.sort_unstable();
    seeds.dedup();
    Ok(seeds)
}

/// For each of the network's blocks, the indices of the personas who belong in it, in random order.
fn persona_pools(personas: &[Persona], network: &Network, seed: Seed) -> Vec<Vec<usize>> {
    let everyone = seed.named("personas").stream().permutation(personas.len());
    let Some(groups) = &network.groups else {
        return vec![everyone];
    };

    let mut pools = Vec::new();
    for value in &groups.values {
        let mut members = everyone.clone();
        members.retain(|&index| personas[index].get(&groups.column) == Some(value));
        pools.push(members);
    }
    pools
}
