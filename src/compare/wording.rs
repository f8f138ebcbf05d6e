//! A comparison in a sentence and in tables, the same in the terminal and in the report.

use super::{ComparedPopulation, Comparison, Group, Paired, SMALL_GROUP};
use crate::estimate::Evidence;
use crate::llm::client::dollars;
use crate::support::stats::Interval;
use crate::support::words::{TextTable, count, or_dash, per_cent};

fn signed(own: Interval) -> String {
    format!("{own:+}")
}

fn in_points(own: Interval) -> String {
    format!(
        "{:+.1} points ({:+.1} to {:+.1})",
        100.0 * own.mean,
        100.0 * own.low,
        100.0 * own.high
    )
}

impl Comparison {
    pub(super) fn in_a_sentence(&self) -> String {
        let (first, second) = (&self.first.name, &self.second.name);
        let mut text = match self.mean_threshold_difference {
            None => format!(
                "This experiment has no thresholds, so {first} and {second} are compared on importances and choices."
            ),
            Some(own) if self.different == Some(true) => {
                let (amount, side) = if own.mean < 0.0 {
                    ("less", "lower")
                } else {
                    ("more", "higher")
                };
                let (near, far) = (
                    own.low.abs().min(own.high.abs()),
                    own.low.abs().max(own.high.abs()),
                );
                format!(
                    "It takes {amount} peer adoption to move {first} than {second}: its mean threshold is {:.3} {side} \
                     (90% interval {near:.3} to {far:.3}).",
                    own.mean.abs()
                )
            }
            Some(own) => format!(
                "There is no clear difference between {first} and {second}: their mean thresholds differ by {:+.3} \
                 (90% interval {:+.3} to {:+.3}).",
                own.mean, own.low, own.high
            ),
        };
        if let Some(noise) = self.repeat_noise {
            text += &format!(" Merely asking again moves it by up to {noise:.3}.");
        }
        if let Some(own) = self.simulated_adoption {
            text += &format!(
                " In simulation, adoption is {} against {}.",
                per_cent(own.first.mean),
                per_cent(own.second.mean)
            );
        }
        if [&self.first, &self.second]
            .iter()
            .any(|own| own.evidence == Evidence::Mock)
        {
            text += " This rests on mock answers.";
        }
        text
    }

    pub fn table(&self) -> TextTable {
        let mut rows = Vec::new();
        let mut row = |name: &str, [first, second]: [String; 2], difference: String| {
            if first != "-" || second != "-" {
                rows.push(vec![name.to_owned(), first, second, difference]);
            }
        };
        let each = |describe: &dyn Fn(&ComparedPopulation) -> Option<String>| {
            [&self.first, &self.second].map(|own| or_dash(describe(own)))
        };
        let (plain, shares) = (
            |own: Paired| [own.first, own.second].map(|own| format!("{own:.3}")),
            |own: Paired| [own.first, own.second].map(per_cent),
        );
        let (blank, neither) = (String::new, || [String::new(), String::new()]);
        row(
            "answers",
            each(&|own| Some(own.evidence.name().to_owned())),
            blank(),
        );
        row(
            "respondents",
            each(&|own| Some(count(own.respondents))),
            blank(),
        );
        if let Some(own) = &self.thresholds {
            row(
                "mean threshold",
                plain(own.mean_threshold),
                signed(own.mean_threshold.difference),
            );
            row(
                "Wasserstein distance",
                neither(),
                own.wasserstein.to_string(),
            );
            row(
                "that distance from noise alone",
                neither(),
                format!("{:.3}", own.wasserstein_noise),
            );
            row(
                "adopt at first exposure",
                shares(own.first_exposure),
                in_points(own.first_exposure.difference),
            );
            row(
                "never adopt",
                shares(own.never),
                in_points(own.never.difference),
            );
            row(
                "spread between personas",
                plain(own.spread),
                signed(own.spread.difference),
            );
        }
        for (name, own) in &self.importances {
            row(
                &if name == "none" {
                    "importance of the none option".to_owned()
                } else {
                    format!("importance of {name}")
                },
                shares(*own),
                in_points(own.difference),
            );
        }
        row(
            "none chosen",
            self.choices
                .none_share
                .map(|own| or_dash(own.map(per_cent))),
            blank(),
        );
        row("gaps", each(&|own| own.gap_share.map(per_cent)), blank());
        if let Some(own) = self.choices.agreement {
            let text = format!(
                "{} of {} (chance {})",
                per_cent(own.share),
                count(own.tasks),
                per_cent(own.chance)
            );
            row("same choice in shared tasks", neither(), text);
        }
        row(
            "same choice when asked again",
            each(&|own| own.agreement_with_itself.map(per_cent)),
            blank(),
        );
        let scores = [
            self.choices.first_predicts_second,
            self.choices.second_predicts_first,
        ];
        row(
            "predicts the other's choices",
            scores.map(|own| or_dash(own.map(|own| per_cent(own.hit_rate)))),
            blank(),
        );
        row(
            "with a log density of",
            scores.map(|own| or_dash(own.map(|own| format!("{:.2}", own.log_density)))),
            blank(),
        );
        if let Some(own) = self.simulated_adoption {
            row(
                "simulated adoption",
                [own.first.mean, own.second.mean].map(per_cent),
                format!("× {:.2}", own.ratio),
            );
        }
        row(
            "cost",
            each(&|own| {
                own.collection
                    .model
                    .as_ref()
                    .map(|_| dollars(own.collection.provenance.cost_usd))
            }),
            blank(),
        );
        row(
            "served by",
            each(&|own| own.collection.provenance.served()),
            blank(),
        );
        TextTable::new(
            &[
                "",
                &self.first.name,
                &self.second.name,
                "first less second (90% interval)",
            ],
            1,
            rows,
        )
    }

    /// The `most` subgroups that differ most.
    pub fn subgroup_table(&self, most: usize) -> TextTable {
        let row = |Group {
                       name,
                       respondents: [a, b],
                       small,
                       thresholds,
                       choices,
                   }: &Group| {
            let own = thresholds.as_ref();
            vec![
                format!("{name}{}", if *small { " *" } else { "" }),
                if a == b {
                    count(*a)
                } else {
                    format!("{}, {}", count(*a), count(*b))
                },
                or_dash(own.map(|own| format!("{:.3}", own.mean_threshold.first))),
                or_dash(own.map(|own| format!("{:.3}", own.mean_threshold.second))),
                or_dash(own.map(|own| signed(own.mean_threshold.difference))),
                or_dash(own.map(|own| format!("{:.3}", own.wasserstein.mean))),
                or_dash(choices.agreement.map(|own| per_cent(own.share))),
            ]
        };
        let header = [
            "subgroup",
            "n",
            "first",
            "second",
            "difference in mean threshold",
            "distance",
            "same choice",
        ];
        TextTable::new(
            &header,
            1,
            self.subgroups.iter().take(most).map(row).collect(),
        )
    }

    /// What a reader of the tables should know.
    pub fn footnotes(&self) -> Vec<String> {
        let notes = [
            self.subgroups.iter().any(|own| own.small).then(|| format!("* A small group: fewer than {SMALL_GROUP} respondents.")),
            (!self.subgroups.is_empty()).then(|| {
                "The fit draws respondents towards their population's mean, so a subgroup's own difference is \
                 understated unless its trait is among the `covariates`."
                    .to_owned()
            }),
            self.different_respondents.then(|| {
                "The respondents differ, so the interval of the mean also allows for who was drawn, and choices are \
                 predicted from the other population as a whole."
                    .to_owned()
            }),
            (!self.different_respondents && [&self.first, &self.second].iter().any(|own| own.collection.model.is_none())).then(|| {
                "Respondents with one id are taken to be the same people. If they are not, give them other ids, or \
                 the interval is too narrow."
                    .to_owned()
            }),
            self.simulated_adoption.map(|own| format!("Adoption is simulated with everyone of one population, on {}.", own.networks)),
        ];
        notes.into_iter().flatten().collect()
    }
}
