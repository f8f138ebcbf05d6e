//! A society's outcome in a sentence and a table, the same in the terminal and in the report.

use super::{ArmOutcome, Conditions, Society, SocietyOutcome};
use crate::conjoint::experiment::percent;
use crate::support::words::{
    TextTable, count, counted, listed, or_dash, per_cent, per_cent_interval,
};

impl ArmOutcome {
    /// What became of the forecast, as in "the forecast held".
    pub fn verdict(&self) -> &'static str {
        self.forecast_held.map_or(
            "was not tested",
            |held| if held { "held" } else { "failed" },
        )
    }

    fn decisions(&self) -> usize {
        self.actions.values().chain(self.gaps.values()).sum()
    }

    fn unusable(&self) -> usize {
        self.gaps.values().sum()
    }
}

impl Conditions {
    fn describe(&self) -> String {
        let modules = [
            (self.memory, "memory"),
            (self.memory && self.reflection, "reflection"),
            (self.planning, "planning"),
        ];
        let mut features = vec![
            format!("{} of nodes live", percent(self.live_share)),
            format!("a {} chance of taking each turn", percent(self.activity)),
            format!(
                "{} feeds of up to {} entries",
                format!("{:?}", self.feed).to_lowercase(),
                self.feed_size
            ),
        ];
        features.extend(
            modules
                .into_iter()
                .filter(|own| own.0)
                .map(|own| own.1.to_owned()),
        );
        features.extend(
            self.label_agents
                .then(|| "agents labelled as such".to_owned()),
        );
        features.extend(
            self.shocks
                .iter()
                .map(|shock| format!("news in round {}", shock.round)),
        );
        format!(" The arm {} had {}.", self.name, listed(features))
    }
}

impl Society {
    pub fn method(&self) -> String {
        format!(
            "A society of {} nodes ran for {} from {}. Live agents were personas of {}, and any other nodes followed thresholds of {}.{}",
            count(self.network.nodes()),
            counted(self.rounds, "synchronous round"),
            counted(self.seeds.len(), "seed"),
            self.population,
            self.baseline,
            self.arms
                .iter()
                .map(Conditions::describe)
                .collect::<String>()
        )
    }
}

impl SocietyOutcome {
    /// The live share of adopters after the last round, and the forecast of it.
    fn ends(&self, arm: &ArmOutcome) -> [String; 2] {
        let last = arm.adopters.len() - 1;
        [
            per_cent(arm.adopters[last][0] as f64 / self.nodes as f64),
            per_cent_interval(arm.forecast[last]),
        ]
    }

    /// What became of the forecast, and in which arms it went otherwise.
    pub fn headline(&self) -> String {
        let main = &self.arms[0];
        let others: Vec<&ArmOutcome> = self
            .arms
            .iter()
            .filter(|arm| {
                arm.forecast_held.is_some()
                    && arm.forecast_held == main.forecast_held.map(|held| !held)
            })
            .collect();
        let otherwise = others.first().map(|arm| {
            format!(
                ", but {} with {}",
                arm.verdict(),
                listed(others.iter().map(|arm| &arm.name))
            )
        });
        format!(
            "In a simulated society, the threshold forecast {}{}.",
            main.verdict(),
            otherwise.unwrap_or_default()
        )
    }

    /// The finding of the first arm.
    pub fn sentence(&self) -> String {
        let (arm, rounds) = (&self.arms[0], self.arms[0].adopters.len() - 1);
        let [live, forecast] = self.ends(arm);
        let mut text = format!(
            "The threshold forecast {}: after {rounds} rounds among {} nodes, {} of them live agents, {live} had adopted, \
             against a forecast of {forecast}. The live curve was inside the forecast's band in {} of those rounds.",
            arm.verdict(),
            count(self.nodes),
            count(arm.live_agents),
            arm.rounds_in_band
        );
        if (1..self.nodes).contains(&arm.live_agents) {
            text += &format!(
                " Of the live agents alone, {} had adopted, against a forecast of {:.0}.",
                count(arm.adopters[rounds][1]),
                arm.live_forecast
            );
        }
        if arm.forecast_held.is_none() {
            text += " A test needs a usable decision and an adopter, and a wide band cannot pass agents among whom nothing spread.";
        }
        if arm.cut_feeds > 0 {
            text += &format!(
                " In {} turns the feed was cut to fit the budget of tokens.",
                count(arm.cut_feeds)
            );
        }
        if arm.has_shocks {
            text += " The forecast knows nothing of the scheduled news.";
        }
        if arm.unusable() > 0 {
            text += &format!(
                " Of {} decisions, {} could not be used and did nothing.",
                count(arm.decisions()),
                count(arm.unusable())
            );
        }
        if arm.aside_gaps > 0 {
            text += &format!(
                " Of {} reflections and private answers, {} could not be used.",
                count(arm.asides),
                count(arm.aside_gaps)
            );
        }
        text
    }

    pub fn table(&self) -> TextTable {
        let row = |arm: &ArmOutcome| {
            let verdict = arm.verdict().trim_start_matches("was ");
            let figures = [
                or_dash(arm.correlation.map(|own| format!("{own:.2}"))),
                count(arm.decisions()),
                count(arm.unusable()),
            ];
            [arm.name.clone(), verdict.to_owned()]
                .into_iter()
                .chain(self.ends(arm))
                .chain(figures)
                .collect()
        };
        let header = [
            "arm",
            "forecast",
            "adopted",
            "forecast (90% band)",
            "correlation of stated and revealed",
            "decisions",
            "unusable",
        ];
        TextTable::new(&header, 2, self.arms.iter().map(row).collect())
    }

    /// How often each action was taken, and how many replies were of no use.
    pub fn action_table(&self) -> TextTable {
        let counted = |arm: &ArmOutcome| {
            let gaps = ["unreadable", "refused", "truncated", "failed"].map(|gap| {
                (
                    format!("{gap} actions (no-ops)"),
                    arm.gaps.get(gap).copied().unwrap_or(0),
                )
            });
            let asides = [
                ("reflections and private questions".to_owned(), arm.asides),
                ("of those, unusable".to_owned(), arm.aside_gaps),
                ("feeds cut to fit the prompt".to_owned(), arm.cut_feeds),
            ];
            let actions = super::action::Action::ALL.map(|own| {
                (
                    own.name().to_owned(),
                    arm.actions.get(own.name()).copied().unwrap_or(0),
                )
            });
            actions
                .into_iter()
                .chain(gaps)
                .chain(asides)
                .collect::<Vec<_>>()
        };
        let columns: Vec<_> = self.arms.iter().map(counted).collect();
        let row = |place: usize| {
            std::iter::once(columns[0][place].0.clone())
                .chain(columns.iter().map(|own| count(own[place].1)))
                .collect()
        };
        let header: Vec<&str> = std::iter::once("")
            .chain(self.arms.iter().map(|arm| &*arm.name))
            .collect();
        TextTable::new(&header, 1, (0..columns[0].len()).map(row).collect())
    }
}
