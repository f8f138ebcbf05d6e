//! The frozen forms of the checks on answers, and of the variables that prompt templates get.
//!
//! Checks are stored with every fit and in the audit, whose stamps also hash them. The variables
//! are what users' own templates refer to. They reach every prompt, and so every cache key: a
//! change to their names or values would make users buy their answers again.

use std::collections::BTreeMap;

use minijinja::value::Serde;
use minijinja::{Value, context};
use serde::{Deserialize, Serialize};

use super::prompt::{Card, Feature, ShownOption};
use super::quality::{Check, Status, Verdict};
use crate::conjoint::experiment::{Experiment, Task};
use crate::conjoint::persona::{Persona, Trait};
use crate::language::SocietyWording;

/// The stored and hashed form of a [`Check`].
#[derive(Serialize, Deserialize)]
pub(crate) struct CheckV1 {
    name: String,
    status: StatusV1,
    reason: String,
}

impl From<&Check> for CheckV1 {
    fn from(check: &Check) -> Self {
        Self {
            name: check.name.clone(),
            status: check.verdict.status.into(),
            reason: check.verdict.reason.clone(),
        }
    }
}

impl From<CheckV1> for Check {
    fn from(stored: CheckV1) -> Self {
        Self {
            name: stored.name,
            verdict: Verdict {
                status: stored.status.into(),
                reason: stored.reason,
            },
        }
    }
}

/// The stored form of a [`Verdict`].
#[derive(Serialize, Deserialize)]
pub(crate) struct VerdictV1 {
    status: StatusV1,
    reason: String,
}

impl From<&Verdict> for VerdictV1 {
    fn from(verdict: &Verdict) -> Self {
        Self {
            status: verdict.status.into(),
            reason: verdict.reason.clone(),
        }
    }
}

impl From<VerdictV1> for Verdict {
    fn from(stored: VerdictV1) -> Self {
        Self {
            status: stored.status.into(),
            reason: stored.reason,
        }
    }
}

/// The stored form of a [`Status`].
#[derive(Serialize, Deserialize)]
enum StatusV1 {
    #[serde(rename = "pass")]
    Pass,
    #[serde(rename = "fail")]
    Fail,
    #[serde(rename = "not tested")]
    NotTested,
}

impl From<Status> for StatusV1 {
    fn from(status: Status) -> Self {
        match status {
            Status::Pass => Self::Pass,
            Status::Fail => Self::Fail,
            Status::NotTested => Self::NotTested,
        }
    }
}

impl From<StatusV1> for Status {
    fn from(stored: StatusV1) -> Self {
        match stored {
            StatusV1::Pass => Self::Pass,
            StatusV1::Fail => Self::Fail,
            StatusV1::NotTested => Self::NotTested,
        }
    }
}

/// Returns the variables of the `persona` template.
pub(super) fn persona_variables(persona: &Persona) -> Value {
    let mut traits = Vec::with_capacity(persona.traits.len());
    let mut by_column = BTreeMap::new();
    for persona_trait in &persona.traits {
        traits.push(ShownTraitV1::from(persona_trait));
        by_column.insert(persona_trait.column.as_str(), persona_trait.value.as_str());
    }

    context! {
        id => persona.id.as_str(),
        traits => Serde(traits),
        persona => Serde(by_column),
        text => Serde(&persona.text),
    }
}

/// Returns the variables of the `system` template. `persona` is the persona in prose.
pub(super) fn system_variables(persona: &str, scenario: &str, is_disclosed: bool) -> Value {
    context! {
        persona => persona,
        scenario => scenario,
        disclosed => is_disclosed,
    }
}

/// Returns the variables of the `task` template.
pub(super) fn task_variables(
    experiment: &Experiment,
    task: &Task,
    card: &Card,
    wants_json: bool,
) -> Value {
    let options: Vec<_> = card.options.iter().map(ShownOptionV1::from).collect();
    context! {
        question => Serde(&experiment.question),
        options => Serde(options),
        task => &*task.id,
        json => wants_json,
    }
}

/// Returns the variables of the `reask` template.
pub(super) fn reask_variables(prompt: &str) -> Value {
    context! { prompt => prompt }
}

/// Returns the variables of the `confirm` template.
pub(super) fn confirmation_variables(labels: &[char], wants_json: bool) -> Value {
    context! {
        labels => Serde(labels),
        json => wants_json,
    }
}

/// Returns the variable `words`, which every template has.
pub(super) fn society_words(words: &SocietyWording) -> Value {
    context! {
        you_have_adopted => words.you_have_adopted.as_str(),
        you_have_not_adopted => words.you_have_not_adopted.as_str(),
        has_adopted => words.has_adopted.as_str(),
        has_not_adopted => words.has_not_adopted.as_str(),
        not_followed => words.not_followed.as_str(),
    }
}

/// A [`Trait`] as a template sees it.
#[derive(Serialize)]
struct ShownTraitV1<'a> {
    column: &'a str,
    name: &'a str,
    value: &'a str,
}

impl<'a> From<&'a Trait> for ShownTraitV1<'a> {
    fn from(persona_trait: &'a Trait) -> Self {
        Self {
            column: &persona_trait.column,
            name: &persona_trait.name,
            value: &persona_trait.value,
        }
    }
}

/// A [`ShownOption`] as a template sees it.
#[derive(Serialize)]
struct ShownOptionV1<'a> {
    label: char,
    text: &'a str,
    is_none: bool,
    features: Vec<FeatureV1<'a>>,
}

impl<'a> From<&'a ShownOption> for ShownOptionV1<'a> {
    fn from(shown: &'a ShownOption) -> Self {
        Self {
            label: shown.label,
            text: &shown.text,
            is_none: shown.is_none,
            features: shown.features.iter().map(FeatureV1::from).collect(),
        }
    }
}

/// A [`Feature`] as a template sees it.
#[derive(Serialize)]
struct FeatureV1<'a> {
    name: &'a str,
    value: &'a str,
}

impl<'a> From<&'a Feature> for FeatureV1<'a> {
    fn from(feature: &'a Feature) -> Self {
        Self {
            name: &feature.name,
            value: &feature.value,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::support::files;

    #[test]
    fn the_json_of_a_check_is_pinned_and_reads_back() {
        let statuses = [
            (Status::Pass, "pass"),
            (Status::Fail, "fail"),
            (Status::NotTested, "not tested"),
        ];
        for (status, name) in statuses {
            let check = status.because("Why.").named("bias");
            let expected = format!(r#"{{"name":"bias","status":"{name}","reason":"Why."}}"#);
            assert_eq!(files::json(&CheckV1::from(&check)), expected);

            let stored: CheckV1 = serde_json::from_str(&expected).unwrap();
            assert_eq!(Check::from(stored), check);
        }
    }

    #[test]
    fn the_variables_of_a_persona_are_pinned() {
        let age = Trait {
            column: "agep".to_owned(),
            name: "age".to_owned(),
            value: "30".to_owned(),
        };
        let persona = Persona {
            id: "a".to_owned(),
            traits: vec![age],
            text: None,
        };

        let expected = json!({
            "id": "a",
            "traits": [{"column": "agep", "name": "age", "value": "30"}],
            "persona": {"agep": "30"},
            "text": null,
        });
        assert_eq!(json!(persona_variables(&persona)), expected);
    }

    #[test]
    fn the_variables_of_an_option_are_pinned() {
        let colour = Feature {
            name: "colour".to_owned(),
            value: "red".to_owned(),
        };
        let shown = ShownOption {
            label: 'A',
            text: "colour: red".to_owned(),
            is_none: false,
            features: vec![colour],
            option: 2,
        };

        let expected = concat!(
            r#"{"label":"A","text":"colour: red","is_none":false,"#,
            r#""features":[{"name":"colour","value":"red"}]}"#,
        );
        assert_eq!(files::json(&ShownOptionV1::from(&shown)), expected);
    }
}
