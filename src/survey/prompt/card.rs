//! A task as a persona sees it: options in a shuffled order, each under a label.

use crate::conjoint::experiment::{Experiment, Order, Task};
use crate::language::{Language, PEERS};
use crate::support::seed::{Draw, Seed, Stream};

/// The ways of showing a survey that an audit varies. The default is the study as written.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Presentation {
    pub reverse_attributes: bool,
    /// Where the none option is put. Without this, it is ordered like any other option.
    pub none_position: Option<NonePosition>,
    /// Whether labels are shuffled apart from the positions, so that the first need not be A.
    pub shuffle_labels: bool,
    pub hide_persona: bool,
    /// Whether the system message says that every level was set by chance.
    pub disclose_randomisation: bool,
    pub peers: PeerWording,
}

/// The end of the card at which the none option stands.
#[derive(Clone, Copy, Debug)]
pub(crate) enum NonePosition {
    First,
    Last,
}

/// How the social signal is worded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum PeerWording {
    /// As in "45%".
    #[default]
    Percent,
    /// As in "45 of 100".
    Count,
    /// Ten named peers each say whether they have adopted.
    Messages,
}

/// The options of one task, in the order shown.
pub(crate) struct Card {
    pub options: Vec<ShownOption>,
}

/// One option on a card.
pub(crate) struct ShownOption {
    pub label: char,
    /// The whole option in one line.
    pub text: String,
    pub is_none: bool,
    /// The parts of `text`. The none option has no features.
    pub features: Vec<Feature>,
    /// The option's index in the design.
    pub option: usize,
}

/// The level of one attribute, or the social signal, in words.
pub(crate) struct Feature {
    pub name: String,
    pub value: String,
}

impl Card {
    /// Lays out `task`. The `seed` belongs to this persona and task.
    pub fn new(
        experiment: &Experiment,
        task: &Task,
        presentation: Presentation,
        language: &Language,
        seed: Seed,
    ) -> Self {
        let mut stream = seed.stream();
        let order = option_order(experiment, task, presentation.none_position, &mut stream);
        let mut labels: Vec<char> = ('A'..='Z').take(order.len()).collect();
        if presentation.shuffle_labels {
            stream.shuffle(&mut labels);
        }

        let mut options = Vec::with_capacity(order.len());
        for (option, label) in order.into_iter().zip(labels) {
            let profile = experiment.profiles(task).nth(option);
            let mut features = Vec::new();
            let text = if let Some(cells) = profile {
                features = describe_profile(experiment, cells, presentation, language, &mut stream);
                let parts = features.iter().map(|part| (&*part.name, &*part.value));
                one_line(&language.features(parts))
            } else {
                one_line(experiment.none.as_deref().unwrap_or(""))
            };

            options.push(ShownOption {
                label,
                text,
                is_none: profile.is_none(),
                features,
                option,
            });
        }
        Self { options }
    }

    /// Returns the labels in the order shown.
    pub fn labels(&self) -> Vec<char> {
        self.options.iter().map(|shown| shown.label).collect()
    }
}

/// Returns the design's index of the option in each position.
fn option_order(
    experiment: &Experiment,
    task: &Task,
    none_position: Option<NonePosition>,
    stream: &mut Stream,
) -> Vec<usize> {
    // This is drawn even for a fixed order, since later draws must not depend on that setting.
    let mut order = stream.permutation(experiment.options(task));
    if experiment.order == Order::Fixed {
        order = (0..order.len()).collect();
    }

    if let Some(end) = none_position
        && let Some(position) = order
            .iter()
            .position(|&option| experiment.is_none(task, option))
    {
        let none = order.remove(position);
        match end {
            NonePosition::First => order.insert(0, none),
            NonePosition::Last => order.push(none),
        }
    }
    order
}

/// Words the `cells` of one alternative: its attributes, and then the social signal.
fn describe_profile(
    experiment: &Experiment,
    cells: &[f64],
    presentation: Presentation,
    language: &Language,
    stream: &mut Stream,
) -> Vec<Feature> {
    let mut features = Vec::with_capacity(cells.len());
    for (attribute, &cell) in experiment.attributes.iter().zip(cells) {
        features.push(Feature {
            name: attribute.label(),
            value: language.level(attribute, cell),
        });
    }

    if let Some(social) = &experiment.social
        && let Some(&share) = cells.last()
    {
        let value = match presentation.peers {
            PeerWording::Percent => language.percent(share),
            PeerWording::Count => language.count(share),
            PeerWording::Messages => peer_messages(share, language, stream),
        };
        features.push(Feature {
            name: language.social_label(social),
            value,
        });
    }

    if presentation.reverse_attributes {
        features.reverse();
    }
    features
}

fn one_line(text: &str) -> String {
    text.trim().replace('\n', " ")
}

/// Returns the share nearest to `share` that the messages of ten peers can show.
pub(crate) fn share_shown_by_messages(share: f64) -> f64 {
    let peers = PEERS as f64;
    (share * peers).round() / peers
}

/// Has each peer say whether they have adopted. The adopters are drawn at random.
fn peer_messages(share: f64, language: &Language, stream: &mut Stream) -> String {
    let words = &language.wording.survey;
    let adopters = (share * PEERS as f64).round() as usize;
    let ranks = stream.permutation(PEERS);

    let mut messages = Vec::with_capacity(PEERS);
    for (name, rank) in words.peers.iter().zip(ranks) {
        let message = if rank < adopters {
            &words.peer_has_adopted
        } else {
            &words.peer_has_not_adopted
        };
        messages.push(message.fill(&[("name", name)]));
    }
    messages.join(&words.between_peers)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::conjoint::experiment::Designer;

    /// Returns the different orders in which many seeds show the options of `task`.
    fn orders(experiment: &Experiment, task: &Task) -> BTreeSet<Vec<usize>> {
        let mut orders = BTreeSet::new();
        for seed in 0..400 {
            let english = Language::english();
            let card = Card::new(
                experiment,
                task,
                Presentation::default(),
                &english,
                Seed::new(seed),
            );
            orders.insert(card.options.iter().map(|shown| shown.option).collect());
        }
        orders
    }

    #[test]
    fn every_option_takes_every_position_unless_the_order_is_fixed() {
        let (mut experiment, file) = crate::testing::experiment("");
        let tasks = Designer::new(&experiment, &file).unwrap().tasks("a");
        assert_eq!(orders(&experiment, &tasks[0]).len(), 4 * 3 * 2);

        experiment.order = Order::Fixed;
        let as_designed = BTreeSet::from([vec![0, 1, 2, 3]]);
        assert_eq!(orders(&experiment, &tasks[0]), as_designed);
    }
}
