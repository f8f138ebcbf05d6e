//! Gaps that fall on some personas or some levels, and so leave answers that are not typical.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{ERROR_RATE, Sheets, Status, Verdict, p_value};
use crate::conjoint::experiment::{Experiment, Task, percent};
use crate::conjoint::persona::subgroups;
use crate::support::seed::{Draw, Seed};
use crate::support::stats::{self, permutation_p};
use crate::support::words::per_cent;

const SHUFFLES: usize = 499;
const MIN_GAPS: usize = 10;

/// A level is tested only if this many tasks show it.
const MIN_SHOWINGS: usize = 10;

/// The test of levels takes in no further respondent once it has this many tasks.
const MAX_TASKS: usize = 6_000;

/// Tests whether gaps fall on some kind of persona.
pub(super) fn by_subgroup(sheets: &Sheets) -> Verdict {
    if let Some(verdict) = too_few_gaps(sheets) {
        return verdict;
    }

    let mut personas = Vec::new();
    let mut rates = Vec::new();
    let mut tasks = 0;
    for sheet in &sheets.respondents {
        if sheet.tasks > 0 {
            personas.push(sheet.persona);
            rates.push(sheet.gaps as f64 / sheet.tasks as f64);
            tasks += sheet.tasks;
        }
    }

    let mut groups = Vec::new();
    for subgroup in subgroups(&personas) {
        groups.push(UnitGroup {
            name: subgroup.name(),
            members: subgroup.members,
        });
    }
    if groups.is_empty() {
        return Status::NotTested
            .because("No subgroups are known; give the population `demographics`.");
    }

    let everyone = 0..rates.len();
    let test = GapTest {
        rates,
        groups,
        strata: vec![everyone],
        tasks,
    };
    test.run()
}

/// Tests whether gaps fall on tasks that show some level.
pub(super) fn by_level(sheets: &Sheets) -> Verdict {
    if let Some(verdict) = too_few_gaps(sheets) {
        return verdict;
    }

    let mut tasks: Vec<&Task> = Vec::new();
    let mut rates = Vec::new();
    let mut strata = Vec::new();
    for sheet in &sheets.respondents {
        // A respondent without gaps says nothing about which tasks cause them.
        if sheet.unanswered.is_empty() {
            continue;
        }
        let start = tasks.len();
        if start >= MAX_TASKS {
            break;
        }

        for task in &sheet.unanswered {
            tasks.push(task);
            rates.push(1.0);
        }
        for answer in &sheet.answered {
            tasks.push(answer.task);
            rates.push(0.0);
        }
        strata.push(start..tasks.len());
    }
    if tasks.is_empty() {
        return Status::NotTested.because(
            "The tasks of the gaps are known only for the first repeat of a survey that was asked \
             here.",
        );
    }

    let test = GapTest {
        rates,
        groups: group_by_level(&tasks, sheets.experiment),
        strata,
        tasks: tasks.len(),
    };
    test.run()
}

/// Returns the verdict, if there are too few gaps for a test.
fn too_few_gaps(sheets: &Sheets) -> Option<Verdict> {
    let gaps: usize = sheets.respondents.iter().map(|sheet| sheet.gaps).sum();
    if gaps == 0 {
        let choices = sheets.answered().count();
        return Some(Verdict::no_fault(choices, "There are no gaps.".to_owned()));
    }
    if gaps < MIN_GAPS {
        return Some(Status::NotTested.because(format!(
            "It needs {MIN_GAPS} gaps to see a pattern, and the count is {gaps}."
        )));
    }
    None
}

/// One level of an attribute or of the social signal, in a form that can be sorted.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct ShownLevel {
    column: usize,
    cell_bits: u64,
}

impl ShownLevel {
    /// Words the level with the name of its attribute, as in "colour blue".
    fn describe(&self, experiment: &Experiment) -> String {
        let cell = f64::from_bits(self.cell_bits);
        let level = match experiment.attributes.get(self.column) {
            Some(attribute) => attribute.value(cell),
            None => percent(cell),
        };
        format!("{} {level}", experiment.names()[self.column])
    }
}

/// Groups `tasks` by the levels that they show, leaving out the rare levels.
fn group_by_level(tasks: &[&Task], experiment: &Experiment) -> Vec<UnitGroup> {
    let mut showings: BTreeMap<ShownLevel, Vec<usize>> = BTreeMap::new();
    for (index, task) in tasks.iter().enumerate() {
        for profile in experiment.profiles(task) {
            for (column, cell) in profile.iter().enumerate() {
                let level = ShownLevel {
                    column,
                    cell_bits: cell.to_bits(),
                };
                // A task counts once, however many of its alternatives have the level.
                let members = showings.entry(level).or_default();
                if members.last() != Some(&index) {
                    members.push(index);
                }
            }
        }
    }

    let mut groups = Vec::new();
    for (level, members) in showings {
        if members.len() >= MIN_SHOWINGS {
            let level = level.describe(experiment);
            let name = format!("tasks that show {level} (among respondents with gaps)");
            groups.push(UnitGroup { name, members });
        }
    }
    groups
}

/// A permutation test on the group whose rate of gaps stands out most.
///
/// Its units are respondents, or tasks.
struct GapTest {
    /// Each unit's share of gaps.
    rates: Vec<f64>,
    groups: Vec<UnitGroup>,
    /// The runs of units within which rates are shuffled.
    strata: Vec<Range<usize>>,
    /// The number of tasks behind the rates.
    tasks: usize,
}

/// A named set of the units of a [`GapTest`].
struct UnitGroup {
    name: String,
    members: Vec<usize>,
}

impl GapTest {
    fn run(mut self) -> Verdict {
        // A group of all the units has nothing to differ from.
        let units = self.rates.len();
        self.groups.retain(|group| group.members.len() < units);
        if self.groups.is_empty() {
            return Status::NotTested.because("There are no groups to compare.");
        }

        let overall = stats::mean(&self.rates);
        let (group, observed) = self.most_extreme(&self.rates, overall);

        let mut stream = Seed::new(0).named("gaps").stream();
        let mut rates = self.rates.clone();
        let mut shuffled = Vec::with_capacity(SHUFFLES);
        for _ in 0..SHUFFLES {
            for stratum in &self.strata {
                stream.shuffle(&mut rates[stratum.clone()]);
            }
            let (_, deviation) = self.most_extreme(&rates, overall);
            shuffled.push(deviation);
        }

        let p = permutation_p(observed, &shuffled);
        let finding = format!(
            "Gaps are {} for {}, against {} overall ({}).",
            per_cent(group.mean_rate(&self.rates)),
            group.name,
            per_cent(overall),
            p_value(p)
        );
        Verdict::of_test(p <= ERROR_RATE, self.tasks, finding)
    }

    /// Returns the group that deviates most under these `rates`, and its deviation. Of equals, it
    /// is the last.
    fn most_extreme(&self, rates: &[f64], overall: f64) -> (&UnitGroup, f64) {
        let mut extreme = &self.groups[0];
        let mut largest = extreme.deviation(rates, overall);
        for group in &self.groups[1..] {
            let deviation = group.deviation(rates, overall);
            if deviation.total_cmp(&largest).is_ge() {
                extreme = group;
                largest = deviation;
            }
        }
        (extreme, largest)
    }
}

impl UnitGroup {
    fn mean_rate(&self, rates: &[f64]) -> f64 {
        let total: f64 = self.members.iter().map(|&unit| rates[unit]).sum();
        total / self.members.len() as f64
    }

    /// Returns how far the group is from the `overall` rate, on a scale that allows for its size.
    fn deviation(&self, rates: &[f64], overall: f64) -> f64 {
        let inside = self.members.len() as f64;
        let outside = rates.len() as f64 - inside;
        (self.mean_rate(rates) - overall).abs() * (inside / outside).sqrt()
    }
}
