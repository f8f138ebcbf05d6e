//! The parts of an audit that need no call: simulations, cards, observed data and the scorecard.

use super::Session;
use crate::Result;
use crate::audit::{
    Audit, CardEvidence, FittedArm, Intervention, Probe, ScorecardEvidence, scorecard,
};
use crate::compare::Comparison;
use crate::estimate::Evidence;
use crate::fitted::Fitted;
use crate::spread::sweep::{Crowd, Testbed};
use crate::support::seed::Seed;

/// The arms are simulated on the study's own networks if they hold no more nodes than this.
const MAX_TESTBED_NODES: usize = 20_000;

impl Session<'_> {
    /// Missing if the experiment has no thresholds.
    pub(super) fn testbed(&self) -> Result<Option<Testbed>> {
        let (study, networks) = (self.study, self.study.networks()?);
        // A subsample may lack some of the blocks that a network is formed from.
        let suits = networks.iter().map(|own| own.nodes()).sum::<usize>() <= MAX_TESTBED_NODES
            && networks.iter().all(|own| own.groups.is_none());
        let own = study
            .diffusion
            .as_ref()
            .filter(|_| suits)
            .map(|settings| (settings, networks));
        let testbed = || {
            Testbed::new(
                &study.experiment,
                &study.products,
                own,
                Seed::new(self.seed),
            )
        };
        study.has_thresholds().then(testbed).transpose()
    }

    pub(super) fn amplifications(
        &self,
        testbed: &Testbed,
        baseline: &Fitted,
        tried: &[FittedArm],
    ) -> Result<Vec<crate::Interval>> {
        let crowds = tried.iter().filter_map(|own| {
            Some(Crowd {
                name: &own.name,
                posterior: own.posterior.as_ref().ok()?,
                traits: &[],
            })
        });
        let crowds: Vec<Crowd> = crowds.collect();
        let cells = if crowds.is_empty() {
            Vec::new()
        } else {
            testbed.mix(baseline.crowd(), crowds)?
        };
        Ok(cells.iter().map(|cell| cell.amplification).collect())
    }

    /// All of an audit but its arms.
    pub(super) fn judge(
        &self,
        fitted: &[Fitted],
        probes: Vec<Probe>,
        testbed: Option<&Testbed>,
    ) -> Result<Audit> {
        let (study, seed) = (self.study, Seed::new(self.seed).named("audit"));
        let _bar = self.run.monitor.track("auditing", None);
        let people = fitted
            .iter()
            .find(|own| own.record.summary.evidence == Evidence::Human);
        let others = fitted
            .iter()
            .filter(|own| own.record.summary.evidence != Evidence::Human)
            .zip(people.into_iter().cycle());
        let comparisons: Vec<Comparison> = others
            .map(|(own, people)| {
                Comparison::new([own, people], [&own.record.name, &people.record.name])
            })
            .collect::<Result<_>>()?;
        let mut cards = Vec::new();
        for own in fitted
            .iter()
            .filter(|own| study.audited().any(|asked| asked.name == own.record.name))
        {
            let against_people = comparisons
                .iter()
                .find(|comparison| comparison.first.name == own.record.name);
            let probed = CardEvidence {
                fitted: own,
                personas: &study.personas,
                against_people,
                probes: &probes,
            };
            cards.push(probed.survey());
            let society = study
                .society
                .as_ref()
                .filter(|society| society.population == own.record.name);
            cards.extend(society.map(|society| probed.society(society)));
        }
        let measure = |(own, testbed): (&Fitted, _)| Intervention::measure(testbed, own.crowd());
        let interventions: Vec<Intervention> = fitted
            .iter()
            .zip(testbed.into_iter().cycle())
            .map(measure)
            .collect::<Result<_>>()?;
        let shares_met: Vec<_> = (fitted.iter())
            .filter_map(|own| Some((&*own.record.name, own.record.summary.thresholds.as_ref()?)))
            .map(|(name, own)| (name, move |exposure| own.share_met_by(exposure)))
            .collect();
        let effects: Vec<(&str, &dyn Fn(f64) -> f64)> = shares_met
            .iter()
            .map(|(name, own)| (*name, own as _))
            .collect();
        let observed: Vec<_> = study
            .observed
            .iter()
            .map(|own| own.score(&effects, seed))
            .collect();
        let scorecard = scorecard(&ScorecardEvidence {
            comparisons: &comparisons,
            simulated_networks: study
                .networks()?
                .iter()
                .filter(|_| !observed.is_empty())
                .map(|own| own.describe())
                .collect(),
            observed: &observed,
            intervention: interventions.get(study.baseline()),
            observed_spillover: study.audit.observed_spillover,
        });
        Ok(Audit {
            format: 1,
            stamp: String::new(),
            answers_hash: String::new(),
            arms: Vec::new(),
            agent_share: 0.0,
            cost_usd: None,
            personas: study.audit.personas.min(study.personas.len()),
            baseline: fitted[study.baseline()].record.name.clone(),
            worlds: study
                .audit
                .worlds
                .map_or_else(Vec::new, |own| own.run(seed)),
            cards,
            probes,
            interventions,
            observed,
            scorecard,
        })
    }
}
