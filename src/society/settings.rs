//! The `[society]` table of a study, and the conditions of each of its arms.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::conjoint::persona::{self, Persona};
use crate::spread::network::NetworkSource;
use crate::support::error::{Error, suggest};
use crate::support::table::same_name;
use crate::support::toml_file::{TextOr, TomlFile, one_or_many};

const MAX_ARMS: usize = 20;
const MAX_ROUNDS: usize = 1_000;
const MAX_TEXT_BYTES: usize = 1_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Feed {
    #[default]
    Chronological,
    Hot,
    Interest,
}

/// News that arrives at the start of a round.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Shock {
    pub round: usize,
    pub text: String,
    /// It reaches those with one of `values` in this persona column, or else everyone.
    column: Option<String>,
    #[serde(default, deserialize_with = "one_or_many")]
    values: Vec<String>,
    /// Nodes that are not live cannot read it; this is added to their thresholds instead.
    #[serde(default)]
    pub threshold_shift: f64,
}

impl Shock {
    pub fn reaches(&self, persona: Option<&Persona>) -> bool {
        self.column.as_ref().is_none_or(|column| {
            persona
                .and_then(|own| own.get(column))
                .is_some_and(|value| self.values.iter().any(|own| same_name(own, value)))
        })
    }
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct PrivateQuestion {
    pub text: String,
    /// It is asked at the end of these rounds; 0 is before the first.
    #[serde(deserialize_with = "one_or_many")]
    pub rounds: Vec<usize>,
}

/// Declares the settings that an arm may change once, with their defaults, for the three tables that hold them.
macro_rules! conditions {
    ($($name:ident: $kind:ty = $default:expr),* $(,)?) => {
        #[derive(Clone, Debug, Serialize)]
        pub(crate) struct Conditions {
            pub name: String,
            $(pub $name: $kind,)*
        }

        #[derive(Clone, Debug, Deserialize)]
        #[serde(deny_unknown_fields)]
        struct ArmTable {
            name: String,
            $($name: Option<$kind>,)*
        }

        #[derive(Clone, Debug, Deserialize)]
        #[serde(deny_unknown_fields)]
        pub(crate) struct SocietySettings {
            pub population: Option<String>,
            /// The population whose thresholds the nodes that are not live follow.
            pub baseline: Option<String>,
            pub network: TextOr<NetworkSource>,
            pub product: Option<String>,
            pub rounds: Option<usize>,
            pub seed: Option<u64>,
            pub seed_share: Option<f64>,
            pub seeds: Option<Vec<String>>,
            pub prompt_tokens: Option<u64>,
            pub reflect_after: Option<u32>,
            #[serde(default)]
            pub questions: Vec<PrivateQuestion>,
            #[serde(default)]
            arms: Vec<ArmTable>,
            $($name: Option<$kind>,)*
        }

        impl SocietySettings {
            fn unchecked_arms(&self) -> Vec<Conditions> {
                let main = Conditions { name: "main".to_owned(), $($name: self.$name.clone().unwrap_or($default),)* };
                let changed = |arm: &ArmTable| Conditions {
                    name: arm.name.clone(),
                    $($name: arm.$name.clone().unwrap_or(main.$name.clone()),)*
                };
                std::iter::once(main.clone()).chain(self.arms.iter().map(changed)).collect()
            }
        }
    };
}

conditions! {
    live_share: f64 = 1.0,
    activity: f64 = 1.0,
    feed: Feed = Feed::default(),
    feed_size: usize = 10,
    label_agents: bool = false,
    memory: bool = true,
    reflection: bool = true,
    planning: bool = true,
    shocks: Vec<Shock> = Vec::new(),
}

fn check_text(file: &TomlFile, key: &str, text: &str) -> Result<()> {
    let is_sound = !text.trim().is_empty() && text.len() <= MAX_TEXT_BYTES;
    file.require(
        is_sound,
        key,
        "this text is empty or too long",
        &format!("write up to {MAX_TEXT_BYTES} characters"),
    )
}

impl SocietySettings {
    pub fn rounds(&self) -> usize {
        self.rounds.unwrap_or(10)
    }

    /// The conditions as written, named `main`, and then each arm's.
    pub fn arms(&self, file: &TomlFile, personas: &[Persona]) -> Result<Vec<Conditions>> {
        file.within("society.rounds", self.rounds(), 1, MAX_ROUNDS)?;
        file.within(
            "society.seed_share",
            self.seed_share.unwrap_or(0.0),
            0.0,
            1.0,
        )?;
        file.within(
            "society.prompt_tokens",
            self.prompt_tokens.unwrap_or(100),
            100,
            200_000,
        )?;
        file.within(
            "society.reflect_after",
            self.reflect_after.unwrap_or(1),
            1,
            100_000,
        )?;
        file.require(
            self.seeds.is_none() || self.seed_share.is_none(),
            "society.seeds",
            "`seed_share` is set too",
            "keep one",
        )?;
        file.require(
            self.arms.len() <= MAX_ARMS,
            "society.arms",
            &format!("there are more than {MAX_ARMS} arms"),
            "keep those that matter",
        )?;
        for (place, question) in self.questions.iter().enumerate() {
            let key = format!("society.questions.{place}");
            check_text(file, &format!("{key}.text"), &question.text)?;
            question.rounds.iter().try_for_each(|&round| {
                file.within(&format!("{key}.rounds"), round, 0, self.rounds())
            })?;
        }
        let arms = self.unchecked_arms();
        for (place, arm) in arms.iter().enumerate() {
            let key = if place == 0 {
                "society".to_owned()
            } else {
                format!("society.arms.{}", place - 1)
            };
            let is_new = arms[..place].iter().all(|other| other.name != arm.name);
            file.require(
                is_new,
                &format!("{key}.name"),
                &format!("two arms are named `{}`", arm.name),
                "rename this one",
            )?;
            file.within(&format!("{key}.live_share"), arm.live_share, 0.0, 1.0)?;
            file.within(&format!("{key}.activity"), arm.activity, 0.0, 1.0)?;
            file.within(&format!("{key}.feed_size"), arm.feed_size, 0, 1_000)?;
            for (number, shock) in arm.shocks.iter().enumerate() {
                self.check_shock(file, &format!("{key}.shocks.{number}"), shock, personas)?;
            }
        }
        Ok(arms)
    }

    fn check_shock(
        &self,
        file: &TomlFile,
        key: &str,
        shock: &Shock,
        personas: &[Persona],
    ) -> Result<()> {
        file.within(&format!("{key}.round"), shock.round, 1, self.rounds())?;
        file.within(
            &format!("{key}.threshold_shift"),
            shock.threshold_shift,
            -2.0,
            2.0,
        )?;
        check_text(file, &format!("{key}.text"), &shock.text)?;
        let remedy = "give both to reach a subgroup, or neither to reach everyone";
        file.require(
            shock.column.is_some() != shock.values.is_empty(),
            key,
            "`column` and `values` go together",
            remedy,
        )?;
        let Some(column) = &shock.column else {
            return Ok(());
        };
        let known: std::collections::BTreeSet<&str> =
            personas.iter().filter_map(|own| own.get(column)).collect();
        let error = match shock
            .values
            .iter()
            .find(|value| !known.iter().any(|own| same_name(own, value)))
        {
            _ if known.is_empty() => Error::input(format!("no persona has the trait `{column}`"))
                .remedy(suggest(column, persona::columns(personas))),
            Some(value) => Error::input(format!("no persona's `{column}` is `{value}`"))
                .remedy(suggest(value, known)),
            None => return Ok(()),
        };
        Err(file.blame(&format!("{key}.column"), error))
    }
}
