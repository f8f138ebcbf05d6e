//! Choosing by where an option stands, or by its label, and not by what it is.

use super::{ERROR_RATE, Pooled, Sheets, Status, Verdict, p_value};
use crate::support::stats::{binomial_tail, chi_square_tail};
use crate::support::words::per_cent;

/// A leaning of fewer points than this is not worth a warning, however sure it is.
const SMALLEST_LEANING: f64 = 0.03;
/// The chi-square needs this many expected choices in each place.
const FEWEST_EXPECTED: f64 = 5.0;
/// A straight-liner keeps to one place in this share of tasks.
const STRAIGHT_SHARE: f64 = 0.9;
/// Straight-lining shows only if chance alone would do it less often than this.
const STRAIGHT_BY_CHANCE: f64 = 0.02;

/// Tests picks, each a place with every place's chance of being picked, for a favourite.
fn leaning(
    picks: impl Iterator<Item = (usize, Vec<f64>)>,
    name: impl Fn(usize) -> String,
) -> Verdict {
    let (mut places, mut choices) = (Vec::<(f64, f64)>::new(), 0);
    for (picked, chances) in picks {
        places.resize(places.len().max(chances.len()), (0.0, 0.0));
        places
            .iter_mut()
            .zip(chances)
            .for_each(|((_, expected), chance)| *expected += chance);
        places[picked].0 += 1.0;
        choices += 1;
    }
    if places.len() == 1 {
        return Status::NotTested.because("A task has only one alternative, in a fixed place.");
    }
    if places.is_empty()
        || places
            .iter()
            .any(|&(_, expected)| expected < FEWEST_EXPECTED)
    {
        return Status::NotTested.because(format!(
            "{choices} usable answers leave some place with too few."
        ));
    }
    let statistic = places
        .iter()
        .map(|(seen, expected)| (seen - expected).powi(2) / expected)
        .sum();
    let p = chi_square_tail(statistic, places.len() - 1);
    let excess = |place: &usize| (places[*place].0 - places[*place].1).abs() / choices as f64;
    let widest = (0..places.len())
        .rev()
        .max_by(|a, b| excess(a).total_cmp(&excess(b)))
        .unwrap_or(0);
    let [seen, expected] =
        [places[widest].0, places[widest].1].map(|count| per_cent(count / choices as f64));
    let finding = format!(
        "{} got {seen} of choices, where {expected} was expected ({}).",
        name(widest),
        p_value(p)
    );
    Verdict::of(
        p < ERROR_RATE && excess(&widest) >= SMALLEST_LEANING,
        choices,
        finding,
    )
}

fn even(places: usize) -> Vec<f64> {
    vec![1.0 / places as f64; places]
}

pub(super) fn bias(sheets: &Sheets, pooled: &Pooled) -> Verdict {
    let picks = sheets.picks().filter_map(|own @ (task, pick)| {
        let places = sheets.places(own)?;
        if sheets.is_shuffled {
            return Some((pick.position.into(), even(places)));
        }
        // A fixed design may put better alternatives in some places, which the attributes allow for.
        let chances = &pooled.surprises(task).0[..places];
        let total = chances.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        Some((
            pick.position.into(),
            chances.iter().map(|chance| chance / total).collect(),
        ))
    });
    leaning(picks, |place| format!("The option in place {}", place + 1))
}

pub(super) fn label_bias(sheets: &Sheets) -> Verdict {
    let picks = sheets.picks().map(|(task, pick)| {
        (
            (pick.label - b'A').into(),
            even(sheets.experiment.options(task)),
        )
    });
    leaning(picks, |place| {
        format!("The label {}", char::from(b'A' + place as u8))
    })
}

pub(super) fn straight_lining(sheets: &Sheets) -> Verdict {
    let (mut tested, mut found, mut by_chance, mut choices) = (0, 0, 0.0, 0);
    for sheet in &sheets.sheets {
        let usable: Vec<(u8, usize)> = sheet
            .picks
            .iter()
            .filter_map(|own| Some((own.1.position, sheets.places(own)?)))
            .collect();
        let Some(places) = usable.iter().map(|own| own.1).min() else {
            continue;
        };
        let needed = (STRAIGHT_SHARE * usable.len() as f64).ceil() as usize;
        let chance = places as f64 * binomial_tail(needed, usable.len(), 1.0 / places as f64);
        if chance < STRAIGHT_BY_CHANCE {
            let in_place = |place: u8| usable.iter().filter(|own| own.0 == place).count();
            found += usize::from(usable.iter().any(|own| in_place(own.0) >= needed));
            (tested, by_chance, choices) = (tested + 1, by_chance + chance, choices + usable.len());
        }
    }
    if tested == 0 {
        return Status::NotTested
            .because("No respondent answered enough tasks to tell a habit from chance.");
    }
    let p = binomial_tail(found, tested, by_chance / tested as f64);
    let finding = format!(
        "{found} of {tested} respondents kept to one place in nine tasks of ten, where chance gives {by_chance:.1} ({}).",
        p_value(p)
    );
    Verdict::of(p < ERROR_RATE, choices, finding)
}
