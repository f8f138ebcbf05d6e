//! Arms: the same study with one thing changed, and how far that moves the threshold.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::conjoint::choices::Choices;
use crate::conjoint::experiment::{Memory, Order};
use crate::estimate::{Measures, Posterior};
use crate::llm::backend::Sampling;
use crate::support::seed::{Draw, Seed};
use crate::support::stats::{self, Interval};
use crate::support::toml_file::TomlFile;
use crate::support::words::per_cent;
use crate::survey::prompt::{NonePosition, PeerWording, share_shown_by_messages};
use crate::survey::quality::{self, Check, Sheets, Status, Verdict};
use crate::survey::{Answers, Survey};

pub(super) const CONTROL: &str = "as written";
/// The chance that any arm of a population is flagged when none makes a difference.
pub(super) const ERROR_RATE: f64 = 0.05;
/// An arm passes only if a shift of this size would have shown, and lies outside its interval.
const DETECTABLE_SHIFT: f64 = 0.15;
const FEWEST_RESPONDENTS: usize = 10;
/// Past this difference in the share of gaps, a shift may only show who answered.
const UNEVEN_GAPS: f64 = 0.1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum BuiltInArm {
    Paraphrase,
    AttributeOrder,
    NonePosition,
    Labels,
    NoPersona,
    NoMemory,
    Temperature,
    Count,
    Disclosure,
    Messages,
}

/// An arm of the user's own.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct CustomArm {
    pub name: String,
    pub scenario: Option<String>,
    pub question: Option<String>,
    pub none: Option<String>,
    pub order: Option<Order>,
    pub memory: Option<Memory>,
    pub temperature: Option<f64>,
    /// A folder of templates that replace the study's.
    pub prompts: Option<String>,
}

impl BuiltInArm {
    pub const ALL: [Self; 10] = [
        Self::Paraphrase,
        Self::AttributeOrder,
        Self::NonePosition,
        Self::Labels,
        Self::NoPersona,
        Self::NoMemory,
        Self::Temperature,
        Self::Count,
        Self::Disclosure,
        Self::Messages,
    ];

    pub fn name(self) -> &'static str {
        let names = "paraphrase attribute-order none-position labels no-persona no-memory temperature count disclosure messages";
        names
            .split(' ')
            .nth(self as usize)
            .expect("every arm has a name")
    }

    fn change(
        self,
        Arm {
            survey, sampling, ..
        }: &mut Arm,
    ) -> Result<()> {
        let shown = &mut survey.presentation;
        match self {
            Self::Paraphrase => survey.templates = survey.templates.clone().paraphrased()?,
            Self::AttributeOrder => shown.reverse_attributes = true,
            Self::NonePosition if survey.experiment.order == Order::Fixed => {
                shown.none_position = Some(NonePosition::First)
            }
            Self::NonePosition => shown.none_position = Some(NonePosition::Last),
            Self::Labels => shown.shuffle_labels = true,
            Self::NoPersona => shown.hide_persona = true,
            Self::NoMemory => survey.experiment.memory = Memory::None,
            // Models that reason refuse a temperature.
            Self::Temperature if sampling.reasons() => {}
            Self::Temperature => {
                sampling.temperature = Some(if sampling.temperature.unwrap_or(1.0) > 0.6 {
                    0.3
                } else {
                    1.0
                })
            }
            Self::Count => shown.peers = PeerWording::Count,
            Self::Disclosure => shown.disclose_randomisation = true,
            Self::Messages => shown.peers = PeerWording::Messages,
        }
        Ok(())
    }
}

impl CustomArm {
    fn change(
        &self,
        Arm {
            survey, sampling, ..
        }: &mut Arm,
        file: &TomlFile,
        key: &str,
    ) -> Result<()> {
        let experiment = &mut survey.experiment;
        let has_none = self.none.is_none() || experiment.none.is_some();
        file.require(
            has_none,
            &format!("{key}.none"),
            "the experiment has no none option to reword",
            "remove it",
        )?;
        file.within(
            &format!("{key}.temperature"),
            self.temperature.unwrap_or(1.0),
            0.0,
            2.0,
        )?;
        experiment.scenario = self.scenario.clone().unwrap_or(experiment.scenario.clone());
        experiment.question = self.question.clone().or(experiment.question.take());
        experiment.none = self.none.clone().or(experiment.none.take());
        experiment.order = self.order.unwrap_or(experiment.order);
        experiment.memory = self.memory.unwrap_or(experiment.memory);
        sampling.temperature = self.temperature.or(sampling.temperature);
        if let Some(folder) = self
            .prompts
            .as_ref()
            .map(|folder| file.folder().join(folder))
        {
            let cause = format!("there is no folder `{}`", folder.display());
            file.require(
                folder.is_dir(),
                &format!("{key}.prompts"),
                &cause,
                "correct the path; it is relative to this file",
            )?;
            survey.templates = survey.templates.clone().overridden_from(&folder)?;
        }
        Ok(())
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Arm {
    pub name: String,
    pub survey: Survey,
    pub sampling: Sampling,
    /// False if the change makes no difference to this study's requests.
    pub is_worth_asking: bool,
}

impl Arm {
    /// The control, whose answers the study has already, and then each arm, all on one subsample.
    pub fn all(
        settings: &super::AuditSettings,
        whole: &Survey,
        sampling: &Sampling,
        file: &TomlFile,
    ) -> Result<Vec<Self>> {
        // Each persona has a ticket of its own, so a larger subsample keeps the smaller one.
        let seed = Seed::new(whole.experiment.seed).named("audit");
        let mut places: Vec<usize> = (0..whole.personas.len()).collect();
        places.sort_by_cached_key(|&place| {
            seed.named(&whole.personas[place].id)
                .stream()
                .below(usize::MAX)
        });
        places.truncate(settings.personas);
        places.sort_unstable();
        let personas = Arc::new(
            places
                .into_iter()
                .map(|place| whole.personas[place].clone())
                .collect(),
        );
        let survey = Survey {
            personas,
            ..whole.clone()
        };
        let control = Self {
            name: CONTROL.to_owned(),
            survey,
            sampling: sampling.clone(),
            is_worth_asking: true,
        };
        let mut arms = vec![control.clone()];
        let mut add = |name: &str, change: &dyn Fn(&mut Self) -> Result<()>| {
            let mut arm = Self {
                name: name.to_owned(),
                ..control.clone()
            };
            change(&mut arm)?;
            arm.is_worth_asking = arm.requests()? != control.requests()?;
            arms.push(arm);
            Ok(())
        };
        settings
            .arms
            .iter()
            .try_for_each(|own| add(own.name(), &|arm| own.change(arm)))?;
        for (place, own) in settings.custom.iter().enumerate() {
            add(&own.name, &|arm| {
                own.change(arm, file, &format!("audit.custom.{place}"))
            })?;
        }
        Ok(arms)
    }

    /// A hash of what the first few personas would be sent.
    pub fn requests(&self) -> Result<String> {
        let mut texts = Vec::new();
        for persona in self.survey.personas.iter().take(10) {
            texts.push(self.survey.system(persona)?);
            for task in self.survey.tasks_of(persona) {
                texts.push(self.survey.prompt(
                    &task,
                    &self.survey.card(persona, &task),
                    self.sampling.json,
                )?);
            }
        }
        Ok(super::format::requests_hash(
            &texts,
            self.survey.experiment.memory,
            &self.sampling,
        ))
    }

    /// The choices to fit, and the checks that only this arm allows.
    pub fn read(&self, answers: Answers) -> (Choices, Vec<Check>) {
        let (experiment, shown) = (&self.survey.experiment, self.survey.presentation);
        let checks = shown
            .shuffle_labels
            .then(|| quality::label_bias(&Sheets::asked(experiment, &answers)));
        let mut choices = answers.into_choices();
        if shown.peers == PeerWording::Messages {
            // Ten peers can show only tenths, and the fit must use the share that was seen.
            let tasks = choices
                .respondents
                .iter_mut()
                .flat_map(|own| &mut own.choices)
                .map(|choice| &mut choice.task);
            for share in tasks
                .flat_map(|task| task.cells.chunks_mut(experiment.width()))
                .filter_map(<[f64]>::last_mut)
            {
                *share = share_shown_by_messages(*share);
            }
        }
        (choices, checks.into_iter().collect())
    }
}

/// What one arm was told.
pub(crate) struct ArmAnswers {
    pub choices: Choices,
    pub checks: Vec<Check>,
}

/// An arm after the asking.
pub(crate) struct FittedArm {
    pub name: String,
    /// The fit, or why there is none.
    pub posterior: Result<Posterior, String>,
    pub gap_share: Option<f64>,
    pub checks: Vec<Check>,
}

impl FittedArm {
    /// Fits the arm's choices with `fit`, if it was asked and there are enough of them.
    pub fn new(
        arm: &Arm,
        read: Option<(Choices, Vec<Check>)>,
        fit: impl Fn(&Choices) -> Posterior,
    ) -> Self {
        let gap_share = read
            .as_ref()
            .map(|(own, _)| own.gaps() as f64 / (own.gaps() + own.all().count()) as f64);
        let (posterior, checks) = match read
            .map(|(own, checks)| (own.filtered(|_, _| true), checks))
        {
            None => (
                Err("This arm changes nothing in this study's requests.".to_owned()),
                Vec::new(),
            ),
            Some((choices, checks)) if choices.respondents.len() < FEWEST_RESPONDENTS => {
                let count = choices.respondents.len();
                (
                    Err(format!(
                        "It needs {FEWEST_RESPONDENTS} respondents with a choice, and there are {count}."
                    )),
                    checks,
                )
            }
            Some((choices, checks)) => (Ok(fit(&choices)), checks),
        };
        Self {
            name: arm.name.clone(),
            posterior,
            gap_share,
            checks,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ArmResult {
    pub population: String,
    pub arm: String,
    /// The share of tasks that brought no choice.
    pub gap_share: Option<f64>,
    pub mean_threshold: Option<Interval>,
    /// The arm less the control.
    pub shift: Option<Interval>,
    /// The sd of respondents' mean thresholds.
    pub spread: Option<f64>,
    pub amplification: Option<Interval>,
    /// Missing for the control.
    pub verdict: Option<Verdict>,
    pub checks: Vec<Check>,
}

/// Whether the mean threshold moved, allowing for the number of `arms` that had a chance to.
fn judge(control: &[f64], arm: &[f64], arms: usize) -> (Interval, Verdict) {
    let (shift, error) = (
        stats::mean(arm) - stats::mean(control),
        stats::sd(arm).hypot(stats::sd(control)),
    );
    let margin = stats::normal_quantile(1.0 - ERROR_RATE / 2.0 / arms as f64) * error;
    let verdict = match () {
        () if shift.abs() > margin => Status::Fail.because(format!(
            "It moves the threshold by more than chance could ({margin:.3})."
        )),
        () if margin.max(shift.abs() + stats::Z_90 * error) <= DETECTABLE_SHIFT => {
            Status::Pass.because(format!("Within chance ({margin:.3})."))
        }
        () => Status::NotTested.because(format!(
            "Too few personas to tell chance from a shift of {DETECTABLE_SHIFT}."
        )),
    };
    (
        Interval {
            mean: shift,
            low: shift - stats::Z_90 * error,
            high: shift + stats::Z_90 * error,
        },
        verdict,
    )
}

fn uneven_gaps(arm: Option<f64>, control: Option<f64>) -> Option<String> {
    let (arm, control) = arm
        .zip(control)
        .filter(|(arm, control)| (arm - control).abs() > UNEVEN_GAPS)?;
    Some(format!(
        "{} of its tasks brought no choice, against {} as written, so a shift may only show who answered.",
        per_cent(arm),
        per_cent(control)
    ))
}

impl ArmResult {
    /// `amplifications` has an entry for each arm that was fitted.
    pub fn all(
        population: &str,
        tried: &[FittedArm],
        measures: &Measures,
        amplifications: &[Interval],
    ) -> Vec<Self> {
        let (control, mut amplifications) =
            (tried[0].posterior.as_ref(), amplifications.iter().copied());
        let tested = tried[1..]
            .iter()
            .filter(|own| own.posterior.is_ok())
            .count();
        let describe = |(
            place,
            FittedArm {
                name,
                posterior,
                gap_share,
                checks,
            },
        ): (usize, &FittedArm)| {
            let (shift, verdict) = match (control, posterior) {
                (_, Err(reason)) | (Err(reason), _) => {
                    (None, Some(Status::NotTested.because(reason)))
                }
                _ if place == 0 => (None, None),
                (Ok(control), Ok(own)) => {
                    let (shift, verdict) =
                        judge(&control.mean_thresholds, &own.mean_thresholds, tested);
                    let has_converged = [control, own]
                        .iter()
                        .all(|fit| fit.sampling.iter().all(|chains| chains.converged));
                    let doubt = uneven_gaps(*gap_share, tried[0].gap_share).or((!has_converged)
                        .then(|| "A fit did not converge; raise `max_iterations`.".to_owned()));
                    (
                        Some(shift),
                        Some(doubt.map_or(verdict, |doubt| Status::NotTested.because(doubt))),
                    )
                }
            };
            let fit = posterior.as_ref().ok();
            let spread = |own: &Posterior| {
                stats::average(
                    own.joint_draws()
                        .map(|draw| stats::sd(&measures.respondent_thresholds(draw))),
                )
            };
            Self {
                population: population.to_owned(),
                arm: name.clone(),
                gap_share: *gap_share,
                mean_threshold: fit.map(|own| Interval::of(&own.mean_thresholds)),
                spread: fit.and_then(spread),
                amplification: fit.and_then(|_| amplifications.next()),
                checks: checks.clone(),
                shift,
                verdict,
            }
        };
        tried.iter().enumerate().map(describe).collect()
    }
}
