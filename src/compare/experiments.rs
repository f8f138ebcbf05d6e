//! Whether two populations answered the same experiment.
//!
//! They may have seen other tasks, in another order or number. They must have been asked the same
//! thing about the same products.

use crate::conjoint::experiment::Level;
use crate::fitted::Fitted;
use crate::language::Language;
use crate::support::error::clip;
use crate::{Error, Result};

/// An error quotes at most this many characters of each side's value.
const MAX_QUOTED: usize = 300;

/// One thing about an experiment that must match.
#[derive(PartialEq)]
struct ExperimentFact {
    /// What it is, in words that can follow "they differ in".
    subject: String,
    value: String,
}

/// Fails, and names the first difference, unless both fits are of the same experiment.
pub(super) fn require_alike(fits: [&Fitted; 2], names: [&str; 2]) -> Result<()> {
    // Respondents whose answers came from a file did not see the wording of its study.
    let with_wording = fits
        .iter()
        .all(|fitted| fitted.record.collection.model.is_some());
    let first_facts = facts(fits[0], with_wording);
    let second_facts = facts(fits[1], with_wording);

    for (first, second) in first_facts.iter().zip(&second_facts) {
        if first != second {
            let cause = format!(
                "these populations answered different experiments; they differ in {}:\n  \
                 {}: {}\n  {}: {}",
                first.subject,
                names[0],
                clip(&first.value, MAX_QUOTED),
                names[1],
                clip(&second.value, MAX_QUOTED)
            );
            return Err(Error::input(cause).remedy(
                "compare populations of one experiment; `groundswell audit` measures what a \
                 change of wording does",
            ));
        }
    }
    Ok(())
}

/// Lists what must match. The attributes and the number of products come before the facts about
/// each, so two lists stay in step up to their first difference.
fn facts(fitted: &Fitted, with_wording: bool) -> Vec<ExperimentFact> {
    let experiment = &fitted.record.experiment;
    let mut facts = Vec::new();
    let mut add = |subject: &str, value: &str| {
        facts.push(ExperimentFact {
            subject: subject.to_owned(),
            value: value.to_owned(),
        });
    };

    let none_option = if experiment.none.is_some() {
        "offered"
    } else {
        "absent"
    };
    add("the attributes", &experiment.names().join(", "));
    add(
        "the number of alternatives",
        &experiment.alternatives.to_string(),
    );
    add("the none option", none_option);

    for attribute in &experiment.attributes {
        let name = &attribute.name;
        let levels = &attribute.levels;
        let kind = if attribute.is_numeric() {
            "numeric"
        } else {
            "categorical"
        };
        let values: Vec<&str> = levels.iter().map(|level| level.value.as_str()).collect();
        add(&format!("the kind of `{name}`"), kind);
        add(&format!("the levels of `{name}`"), &values.join(", "));
        if with_wording {
            let texts: Vec<String> = levels.iter().map(Level::text).collect();
            let wording = format!("{}: {}", attribute.label(), texts.join(", "));
            add(&format!("the wording of `{name}`"), &wording);
        }
    }

    if let Some(social) = &experiment.social {
        let name = &social.name;
        let values: Vec<String> = social.levels.iter().map(f64::to_string).collect();
        add(&format!("the levels of `{name}`"), &values.join(", "));
        if with_wording {
            add(
                &format!("the wording of `{name}`"),
                &Language::english().social_label(social),
            );
        }
    }

    if with_wording {
        let question = experiment.question.as_deref().unwrap_or_default();
        let none_text = experiment.none.as_deref().unwrap_or_default();
        let language = experiment.language.as_deref();
        add("the language", language.unwrap_or(Language::DEFAULT));
        add("the scenario", experiment.scenario.trim());
        add("the question", question);
        add("the text of the none option", none_text);
    }

    let products = &fitted.record.products;
    add("the number of products", &products.len().to_string());
    for product in products {
        // A study may give a product any name, so it is named afresh by its levels.
        add("a product", &experiment.product(product.cells.clone()).name);
    }
    facts
}
