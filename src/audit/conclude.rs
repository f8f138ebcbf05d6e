//! From an audit's answers to its findings. Nothing here calls a model or touches a file.

use super::arms::{ArmAnswers, FittedArm};
use super::card::CardEvidence;
use super::observed::ExposureResponse;
use super::scorecard::{ScorecardEvidence, scorecard};
use super::withhold::first_human;
use super::{
    ArmResult, Audit, AuditAnswers, AuditSettings, Intervention, Observed, ObservedResult,
    PimmurCard, PopulationArms, Probe,
};
use crate::Result;
use crate::compare::Comparison;
use crate::conjoint::choices::Choices;
use crate::conjoint::experiment::{Experiment, Product};
use crate::conjoint::persona::Persona;
use crate::estimate::{self, Covariates, Evidence, Measures, Posterior, SplitChoices};
use crate::fitted::Fitted;
use crate::society::Society;
use crate::spread::network::Network;
use crate::spread::sweep::{Crowd, DiffusionSettings, Testbed};
use crate::support::progress::Monitor;
use crate::support::seed::Seed;
use crate::support::stats::Interval;

/// The arms are simulated on the study's own networks if they hold no more nodes than this.
const MAX_TESTBED_NODES: usize = 20_000;

/// The share of agents at which the arms are simulated, if the study mixes in no agents itself.
const DEFAULT_AGENT_SHARE: f64 = 0.2;

/// What an audit needs to know of a study and its results.
pub(crate) struct AuditInputs<'a> {
    pub settings: &'a AuditSettings,
    /// The arms that the answers were gathered for.
    pub arms: &'a [PopulationArms],
    /// Every population of the study, with its choices.
    pub fitted: &'a [Fitted],
    /// The index in `fitted` of the population that agents are mixed into.
    pub baseline: usize,
    pub experiment: &'a Experiment,
    pub products: &'a [Product],
    pub personas: &'a [Persona],
    pub diffusion: Option<&'a DiffusionSettings>,
    /// The networks of the study's sweep, if it has one.
    pub networks: &'a [Network],
    pub society: Option<&'a Society>,
    pub observed: &'a [Observed],
    /// The names of the populations that get a PIMMUR card.
    pub audited: &'a [&'a str],
    /// The run's seed.
    pub seed: u64,
    /// This becomes [`Audit::stamp`].
    pub stamp: &'a str,
    /// This becomes [`Audit::cost_usd`].
    pub cost_usd: Option<f64>,
    pub monitor: &'a Monitor,
    /// Fits one arm's choices, without covariates. The text names the fit in reports of progress.
    pub fit: &'a dyn Fn(&str, &Choices) -> Result<Posterior>,
}

/// Fits and simulates the arms, and judges the rest of the study.
pub(crate) fn conclude(inputs: &AuditInputs, answers: AuditAnswers) -> Result<Audit> {
    let settings = inputs.settings;
    let agent_share = inputs.agent_share();
    let testbed = inputs.testbed(agent_share)?;

    let mut arms = Vec::new();
    if let Some(testbed) = &testbed {
        let measures = inputs.fitted[0].measures();
        for (population, answers) in inputs.arms.iter().zip(answers.populations) {
            arms.extend(inputs.judge_arms(population, answers, &measures, testbed)?);
        }
    }

    let _tracker = inputs.monitor.track("auditing", None);
    let comparisons = inputs.comparisons_with_people()?;
    let cards = inputs.cards(&comparisons, &answers.probes);
    let mut interventions = Vec::new();
    if let Some(testbed) = &testbed {
        for fitted in inputs.fitted {
            interventions.push(Intervention::measure(testbed, fitted.crowd())?);
        }
    }

    let seed = Seed::new(inputs.seed).named("audit");
    let observed = inputs.analyse_observed(seed);
    let worlds = match &settings.worlds {
        Some(worlds) => worlds.run(seed),
        None => Vec::new(),
    };

    // Describing a large network is slow, and only worth it beside an observed one.
    let mut simulated_networks = Vec::new();
    if !observed.is_empty() {
        simulated_networks = inputs.networks.iter().map(Network::describe).collect();
    }
    let scorecard = scorecard(&ScorecardEvidence {
        fitted: inputs.fitted,
        comparisons: &comparisons,
        simulated_networks,
        observed: &observed,
        intervention: interventions.get(inputs.baseline),
        observed_spillover: settings.observed_spillover,
    });

    let mut audit = Audit {
        stamp: inputs.stamp.to_owned(),
        answers_hash: answers.hash,
        arms,
        agent_share,
        baseline: inputs.fitted[inputs.baseline].record.name.clone(),
        with_sampling: true,
        personas: settings.personas.min(inputs.personas.len()),
        cost_usd: inputs.cost_usd,
        cards,
        probes: answers.probes,
        worlds,
        interventions,
        observed,
        scorecard,
    };
    audit.withhold_verdicts(inputs.fitted);
    Ok(audit)
}

impl AuditInputs<'_> {
    /// Returns the smallest share of agents, above 0, that the study sweeps.
    fn agent_share(&self) -> f64 {
        let Some(diffusion) = self.diffusion else {
            return DEFAULT_AGENT_SHARE;
        };
        let shares = diffusion.agent_shares.iter().copied();
        let smallest = shares.filter(|&share| share > 0.0).reduce(f64::min);
        smallest.unwrap_or(DEFAULT_AGENT_SHARE)
    }

    /// Sets up the audit's simulations. There are none if the experiment yields no thresholds.
    fn testbed(&self, agent_share: f64) -> Result<Option<Testbed>> {
        if !self.experiment.has_thresholds() || self.products.is_empty() {
            return Ok(None);
        }

        let nodes: usize = self.networks.iter().map(Network::nodes).sum();
        // A subsample may lack some of the blocks that a network is formed from.
        let has_blocks = self.networks.iter().any(|network| network.groups.is_some());

        let seed = Seed::new(self.seed);
        let testbed = if let Some(diffusion) = self.diffusion
            && nodes <= MAX_TESTBED_NODES
            && !has_blocks
        {
            Testbed::on_networks(
                self.experiment,
                self.products,
                diffusion,
                self.networks,
                seed,
            )
        } else {
            Testbed::reference(self.experiment, self.products, seed)?
        };
        Ok(Some(testbed.with_shares(&[agent_share])))
    }

    /// Fits and simulates the arms of one population, and sets each against the control.
    fn judge_arms(
        &self,
        population: &PopulationArms,
        answers: Vec<Option<ArmAnswers>>,
        measures: &Measures,
        testbed: &Testbed,
    ) -> Result<Vec<ArmResult>> {
        let name = &population.population;
        let mut fitted_arms = Vec::new();
        for (arm, answers) in population.arms.iter().zip(answers) {
            let label = format!("{name}, {}", arm.name);
            let fit = |choices: &Choices| (self.fit)(&label, choices);
            let is_poor_fit = |posterior: &Posterior, choices: &Choices| {
                self.is_poor_fit(posterior, choices, measures)
            };
            fitted_arms.push(FittedArm::fit(arm, answers, &fit, &is_poor_fit)?);
        }

        let amplifications = self.amplifications(&fitted_arms, testbed)?;
        Ok(ArmResult::all(
            name,
            &fitted_arms,
            measures,
            &amplifications,
        ))
    }

    /// Tells whether an arm's fit fails the check on its predictions that every population's gets.
    fn is_poor_fit(&self, posterior: &Posterior, choices: &Choices, measures: &Measures) -> bool {
        let choices = SplitChoices {
            fitted: choices,
            held_out: &Choices::default(),
            gaps: 0,
            covariates: &Covariates::default(),
        };
        let summary = estimate::summarise(
            posterior,
            measures,
            self.experiment,
            choices,
            Evidence::Model,
        );
        summary.has_warning("poor-fit")
    }

    /// Mixes each arm that has a fit into the baseline, and returns its amplification.
    fn amplifications(&self, arms: &[FittedArm], testbed: &Testbed) -> Result<Vec<Interval>> {
        let mut agents = Vec::new();
        for arm in arms {
            if let Ok(posterior) = &arm.posterior {
                agents.push(Crowd {
                    name: &arm.name,
                    posterior,
                    traits: &[],
                    rounding: None,
                });
            }
        }
        if agents.is_empty() {
            return Ok(Vec::new());
        }

        let cells = testbed.mix(self.fitted[self.baseline].crowd(), agents)?;
        Ok(cells.iter().map(|cell| cell.amplification).collect())
    }

    /// Compares every population that is not human with the first one that is.
    fn comparisons_with_people(&self) -> Result<Vec<Comparison>> {
        let Some(people) = first_human(self.fitted) else {
            return Ok(Vec::new());
        };

        let mut comparisons = Vec::new();
        for fitted in self.fitted {
            if !is_human(fitted) {
                let names = [fitted.record.name.as_str(), people.record.name.as_str()];
                comparisons.push(Comparison::new([fitted, people], names)?);
            }
        }
        Ok(comparisons)
    }

    /// Makes a card for each audited population's survey, and one for its society if it has one.
    fn cards(&self, comparisons: &[Comparison], probes: &[Probe]) -> Vec<PimmurCard> {
        let mut cards = Vec::new();
        for fitted in self.fitted {
            let name = fitted.record.name.as_str();
            if !self.audited.contains(&name) {
                continue;
            }

            let evidence = CardEvidence {
                fitted,
                personas: self.personas,
                against_people: comparisons.iter().find(|pair| pair.first.name == name),
                probes,
            };
            cards.push(evidence.survey());
            if let Some(society) = self.society
                && society.population == name
            {
                cards.push(evidence.society(society));
            }
        }
        cards
    }

    /// Tests each set of observed data, by itself and through each sound fit's thresholds.
    fn analyse_observed(&self, seed: Seed) -> Vec<ObservedResult> {
        let mut responses = Vec::new();
        for fitted in self.fitted {
            let summary = &fitted.record.summary;
            if let Some(thresholds) = &summary.thresholds
                && summary.failed_check().is_none()
            {
                responses.push(ExposureResponse {
                    population: &fitted.record.name,
                    share_met: Box::new(|exposure| thresholds.share_met_by(exposure)),
                });
            }
        }

        self.observed
            .iter()
            .map(|observed| observed.analyse(&responses, seed))
            .collect()
    }
}

fn is_human(fitted: &Fitted) -> bool {
    fitted.record.summary.evidence == Evidence::Human
}
