//! A task as a persona sees it: options in a shuffled order, each under a label.

use serde::{Deserialize, Serialize};

use crate::conjoint::experiment::{Experiment, Order, Task, percent};
use crate::support::seed::{Draw, Seed};

/// The number of peers who speak when the social signal is given as messages.
pub(crate) const PEERS_SHOWN: usize = 10;

/// How the social signal is worded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Peers {
    #[default]
    Percent,
    Count,
    Messages,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum NonePosition {
    First,
    Last,
    Shuffled,
}

/// The ways of showing a survey that an audit varies. The default is the study as written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub(crate) struct Presentation {
    pub reverse_attributes: bool,
    pub none_position: Option<NonePosition>,
    pub shuffle_labels: bool,
    pub hide_persona: bool,
    pub disclose_randomisation: bool,
    pub peers: Peers,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Feature {
    name: String,
    value: String,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Shown {
    pub label: char,
    pub text: String,
    pub is_none: bool,
    pub(super) features: Vec<Feature>,
    /// The option's place in the design.
    #[serde(skip)]
    pub option: usize,
}

/// The options of one task, in the order shown.
#[derive(Clone, Debug)]
pub(crate) struct Card(pub Vec<Shown>);

/// Invented first names for peers who speak.
const PEER_NAMES: [&str; PEERS_SHOWN] = [
    "Alex", "Sam", "Jo", "Kim", "Lee", "Pat", "Robin", "Chris", "Dana", "Max",
];

impl Card {
    /// `seed` belongs to this persona and task.
    pub fn new(
        experiment: &Experiment,
        task: &Task,
        presentation: Presentation,
        seed: Seed,
    ) -> Self {
        let (count, mut stream) = (experiment.options(task), seed.stream());
        let shuffled = stream.permutation(count);
        let is_fixed = experiment.order == Order::Fixed
            && presentation.none_position != Some(NonePosition::Shuffled);
        let mut order = if is_fixed {
            (0..count).collect()
        } else {
            shuffled
        };
        match presentation.none_position {
            Some(NonePosition::First) => {
                order.sort_by_key(|&option| !experiment.is_none(task, option))
            }
            Some(NonePosition::Last) => {
                order.sort_by_key(|&option| experiment.is_none(task, option))
            }
            _ => {}
        }
        let mut labels: Vec<char> = ('A'..='Z').take(count).collect();
        if presentation.shuffle_labels {
            stream.shuffle(&mut labels);
        }
        let show = |(option, label): (usize, char)| {
            let Some(cells) = experiment.profiles(task).nth(option) else {
                let text = one_line(experiment.none.as_deref().unwrap_or(""));
                return Shown {
                    label,
                    text,
                    is_none: true,
                    features: Vec::new(),
                    option,
                };
            };
            let mut features: Vec<Feature> = (experiment.attributes.iter().zip(cells))
                .map(|(attribute, &cell)| Feature {
                    name: attribute.label(),
                    value: attribute.text(cell),
                })
                .collect();
            if let (Some(social), Some(&share)) = (&experiment.social, cells.last()) {
                let value = match presentation.peers {
                    Peers::Percent => percent(share),
                    Peers::Count => format!("{} of 100", (share * 100.0).round()),
                    Peers::Messages => messages(share, &mut stream),
                };
                features.push(Feature {
                    name: social.label(),
                    value,
                });
            }
            if presentation.reverse_attributes {
                features.reverse();
            }
            let parts: Vec<String> = features
                .iter()
                .map(|own| format!("{}: {}", own.name, own.value))
                .collect();
            Shown {
                label,
                text: one_line(&parts.join("; ")),
                is_none: false,
                features,
                option,
            }
        };
        Self(order.into_iter().zip(labels).map(show).collect())
    }

    pub fn labels(&self) -> Vec<char> {
        self.0.iter().map(|shown| shown.label).collect()
    }
}

fn one_line(text: &str) -> String {
    text.trim().replace('\n', " ")
}

fn messages(share: f64, stream: &mut impl Draw) -> String {
    let adopters = (share * PEERS_SHOWN as f64).round() as usize;
    let said = |(name, rank): (&&str, usize)| {
        format!(
            "{name} writes \"{}\"",
            if rank < adopters {
                "I am in"
            } else {
                "I am not in"
            }
        )
    };
    PEER_NAMES
        .iter()
        .zip(stream.permutation(PEERS_SHOWN))
        .map(said)
        .collect::<Vec<_>>()
        .join(", ")
}
