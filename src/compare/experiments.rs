//! Whether two populations answered the same experiment.
//!
//! They may have seen other tasks, in another order or number. They must have been asked the same
//! thing about the same products.

use crate::conjoint::experiment::Level;
use crate::fitted::Fitted;
use crate::support::error::clip;
use crate::{Error, Result};

/// What must match, by name. The wording of a file's study is not what its respondents saw.
fn facts(fitted: &Fitted, with_wording: bool) -> Vec<(String, String)> {
    let experiment = &fitted.record.experiment;
    let list = |items: Vec<String>| items.join(", ");
    let mut facts = vec![
        ("the attributes".to_owned(), experiment.names().join(", ")),
        (
            "the number of alternatives".to_owned(),
            experiment.alternatives.to_string(),
        ),
        (
            "the none option".to_owned(),
            (if experiment.none.is_some() {
                "offered"
            } else {
                "absent"
            })
            .to_owned(),
        ),
    ];
    for attribute in &experiment.attributes {
        let (name, levels) = (&attribute.name, attribute.levels.iter());
        facts.push((
            format!("the kind of `{name}`"),
            format!("{:?}", attribute.kind).to_lowercase(),
        ));
        facts.push((
            format!("the levels of `{name}`"),
            list(levels.clone().map(|own| own.value.clone()).collect()),
        ));
        if with_wording {
            facts.push((
                format!("the wording of `{name}`"),
                format!(
                    "{}: {}",
                    attribute.label(),
                    list(levels.map(Level::text).collect())
                ),
            ));
        }
    }
    if let Some(social) = &experiment.social {
        facts.push((
            format!("the levels of `{}`", social.name),
            list(social.levels.iter().map(f64::to_string).collect()),
        ));
        facts.extend(
            with_wording.then(|| (format!("the wording of `{}`", social.name), social.label())),
        );
    }
    if with_wording {
        facts.push((
            "the scenario".to_owned(),
            experiment.scenario.trim().to_owned(),
        ));
        facts.push((
            "the question".to_owned(),
            experiment.question.clone().unwrap_or_default(),
        ));
        facts.push((
            "the text of the none option".to_owned(),
            experiment.none.clone().unwrap_or_default(),
        ));
    }
    let products = fitted
        .record
        .products
        .iter()
        .map(|own| experiment.product(own.cells.clone()).name);
    facts.push((
        "the number of products".to_owned(),
        fitted.record.products.len().to_string(),
    ));
    facts.extend(products.map(|levels| ("a product".to_owned(), levels)));
    facts
}

pub(super) fn require_alike(pair: [&Fitted; 2], names: [&str; 2]) -> Result<()> {
    let with_wording = pair.iter().all(|own| own.record.collection.model.is_some());
    let [first, second] = pair.map(|own| facts(own, with_wording));
    let Some(((what, a), (_, b))) = first.iter().zip(&second).find(|(a, b)| a != b) else {
        return Ok(());
    };
    Err(Error::input(format!(
        "these populations answered different experiments; they differ in {what}:\n  {}: {}\n  {}: {}",
        names[0],
        clip(a, 300),
        names[1],
        clip(b, 300)
    ))
    .remedy(
        "compare populations of one experiment; `groundswell audit` measures what a change of wording does",
    ))
}
