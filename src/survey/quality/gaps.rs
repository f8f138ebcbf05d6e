//! Gaps that fall on some personas or some levels, and so leave answers that are not typical.

use std::collections::BTreeMap;

use super::{ERROR_RATE, Sheets, Status, Verdict, p_value};
use crate::conjoint::experiment::{Task, percent};
use crate::conjoint::persona::subgroups;
use crate::support::seed::{Draw, Seed, Stream};
use crate::support::stats::{self, permutation_p};
use crate::support::words::per_cent;

const SHUFFLES: usize = 499;
const FEWEST_GAPS: usize = 10;
/// The test of levels looks at this many tasks at most.
const MAX_TASKS: usize = 6_000;

/// A named set of units: respondents, or tasks.
type Group = (String, Vec<usize>);

/// The verdict, if there are too few gaps for a test.
fn without_test(sheets: &Sheets) -> Option<Verdict> {
    let choices = sheets.picks().count();
    match sheets.sheets.iter().map(|sheet| sheet.gaps).sum() {
        0 => Some(Verdict::of(false, choices, "There are no gaps.".to_owned())),
        gaps @ ..FEWEST_GAPS => Some(Status::NotTested.because(format!(
            "It needs {FEWEST_GAPS} gaps to see a pattern, and the count is {gaps}."
        ))),
        _ => None,
    }
}

/// Finds the group whose rate of gaps stands out most, and how often some group would by chance.
fn most_unlike(
    mut rates: Vec<f64>,
    groups: &[Group],
    tasks: usize,
    shuffle: impl Fn(&mut [f64], &mut Stream),
) -> Verdict {
    let (units, overall) = (rates.len(), stats::mean(&rates));
    let groups: Vec<&Group> = groups
        .iter()
        .filter(|(_, members)| members.len() < units)
        .collect();
    let rate_in = |rates: &[f64], members: &[usize]| {
        members.iter().map(|&unit| rates[unit]).sum::<f64>() / members.len() as f64
    };
    let extreme = |rates: &[f64]| {
        let distance = |(_, members): &Group| {
            let size = members.len() as f64;
            (rate_in(rates, members) - overall).abs() * (size / (units as f64 - size)).sqrt()
        };
        groups
            .iter()
            .map(|group| (distance(group), *group))
            .max_by(|a, b| a.0.total_cmp(&b.0))
    };
    let Some((observed, (name, members))) = extreme(&rates) else {
        return Status::NotTested.because("There are no groups to compare.");
    };
    let (own, mut stream) = (
        rate_in(&rates, members),
        Seed::new(0).named("gaps").stream(),
    );
    let shuffled = (0..SHUFFLES).filter_map(|_| {
        shuffle(&mut rates, &mut stream);
        extreme(&rates).map(|found| found.0)
    });
    let p = permutation_p(observed, &shuffled.collect::<Vec<_>>());
    let finding = format!(
        "Gaps are {} for {name}, against {} overall ({}).",
        per_cent(own),
        per_cent(overall),
        p_value(p)
    );
    Verdict::of(p <= ERROR_RATE, tasks, finding)
}

pub(super) fn by_subgroup(sheets: &Sheets) -> Verdict {
    if let Some(verdict) = without_test(sheets) {
        return verdict;
    }
    let asked: Vec<_> = sheets
        .sheets
        .iter()
        .map(|own| (own, own.tasks))
        .filter(|own| own.1 > 0)
        .collect();
    let groups = subgroups(
        &asked
            .iter()
            .map(|(sheet, _)| sheet.persona)
            .collect::<Vec<_>>(),
    );
    if groups.is_empty() {
        return Status::NotTested
            .because("No subgroups are known; give the population `demographics`.");
    }
    let groups: Vec<Group> = groups
        .into_iter()
        .map(|own| (own.name(), own.members))
        .collect();
    let rates = asked
        .iter()
        .map(|(sheet, tasks)| sheet.gaps as f64 / *tasks as f64)
        .collect();
    most_unlike(
        rates,
        &groups,
        asked.iter().map(|own| own.1).sum(),
        |rates, stream| stream.shuffle(rates),
    )
}

pub(super) fn by_level(sheets: &Sheets) -> Verdict {
    if let Some(verdict) = without_test(sheets) {
        return verdict;
    }
    if sheets
        .sheets
        .iter()
        .all(|sheet| sheet.unanswered.is_empty())
    {
        return Status::NotTested.because(
            "The tasks of the gaps are known only for the first repeat of a survey that was asked here.",
        );
    }
    let (mut tasks, mut gaps, mut spans) = (Vec::<&Task>::new(), Vec::new(), Vec::new());
    // A respondent without gaps says nothing about which tasks cause them.
    for sheet in sheets
        .sheets
        .iter()
        .filter(|sheet| !sheet.unanswered.is_empty())
    {
        let start = tasks.len();
        if start < MAX_TASKS {
            tasks.extend(
                sheet
                    .unanswered
                    .iter()
                    .copied()
                    .chain(sheet.picks.iter().map(|own| own.0)),
            );
            gaps.extend(
                (start..tasks.len()).map(|place| f64::from(place < start + sheet.unanswered.len())),
            );
            spans.push(start..tasks.len());
        }
    }
    let (experiment, mut showing) = (
        sheets.experiment,
        BTreeMap::<(usize, u64), Vec<usize>>::new(),
    );
    for (place, task) in tasks.iter().enumerate() {
        for (column, cell) in experiment
            .profiles(task)
            .flat_map(|cells| cells.iter().enumerate())
        {
            let members = showing.entry((column, cell.to_bits())).or_default();
            members.extend((members.last() != Some(&place)).then_some(place));
        }
    }
    let group = |((column, cell), members): ((usize, u64), Vec<usize>)| {
        let cell = f64::from_bits(cell);
        let level = experiment
            .attributes
            .get(column)
            .map_or_else(|| percent(cell), |own| own.value(cell));
        (
            format!(
                "tasks that show {} {level} (among respondents with gaps)",
                experiment.names()[column]
            ),
            members,
        )
    };
    let groups: Vec<Group> = showing
        .into_iter()
        .filter(|(_, members)| members.len() >= FEWEST_GAPS)
        .map(group)
        .collect();
    let within_respondents = |gaps: &mut [f64], stream: &mut Stream| {
        spans
            .iter()
            .for_each(|span| stream.shuffle(&mut gaps[span.clone()]));
    };
    most_unlike(gaps, &groups, tasks.len(), within_respondents)
}
