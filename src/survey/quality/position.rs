//! Choosing by where an option stands, or by its label, and not by what it is.

use super::sheets::AnswerSheet;
use super::{ERROR_RATE, PooledLogit, Sheets, Status, Verdict, p_value};
use crate::support::stats::{binomial_tail, chi_square_tail};
use crate::support::words::per_cent;

/// A bias of a smaller share of choices than this is not worth a warning, however sure it is.
const SMALLEST_BIAS: f64 = 0.03;

/// The chi-square test needs this many expected choices in each cell.
const MIN_EXPECTED: f64 = 5.0;

/// A straight-liner keeps to one position in this share of tasks.
const STRAIGHT_SHARE: f64 = 0.9;

/// A respondent is tested only if chance alone would keep to one position less often than this.
const STRAIGHT_BY_CHANCE: f64 = 0.02;

/// Tests whether some position on the card is chosen more or less often than it should be.
pub(super) fn bias(sheets: &Sheets, pooled: &PooledLogit) -> Verdict {
    let mut table = FrequencyTable::default();
    for answer in sheets.answered() {
        let Some(positions) = sheets.positions(answer) else {
            continue;
        };
        let chances = if sheets.is_shuffled {
            equal_chances(positions)
        } else {
            // A fixed design may put better alternatives in some positions, so the expected
            // chances come from the attributes.
            normalised(&pooled.predict(answer.task).chances[..positions])
        };
        table.add(answer.pick.position.into(), &chances);
    }
    table.test(|position| format!("The option in place {}", position + 1))
}

/// Tests whether some label is chosen more or less often than the others.
pub(super) fn label_bias(sheets: &Sheets) -> Verdict {
    let mut table = FrequencyTable::default();
    for answer in sheets.answered() {
        let labels = sheets.experiment.options(answer.task);
        let letter = answer.pick.label - b'A';
        table.add(letter.into(), &equal_chances(labels));
    }
    table.test(|letter| format!("The label {}", char::from(b'A' + letter as u8)))
}

fn equal_chances(count: usize) -> Vec<f64> {
    vec![1.0 / count as f64; count]
}

/// Scales `chances` so that they sum to 1.
fn normalised(chances: &[f64]) -> Vec<f64> {
    let total = chances.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    chances.iter().map(|chance| chance / total).collect()
}

/// How often each position or label was chosen, beside how often it should have been.
#[derive(Default)]
struct FrequencyTable {
    cells: Vec<Frequency>,
    choices: usize,
}

/// One cell of a [`FrequencyTable`].
#[derive(Clone, Copy, Default)]
struct Frequency {
    observed: f64,
    expected: f64,
}

impl FrequencyTable {
    /// Counts a choice of the cell `chosen`, where the cells had these `chances`.
    fn add(&mut self, chosen: usize, chances: &[f64]) {
        if self.cells.len() < chances.len() {
            self.cells.resize(chances.len(), Frequency::default());
        }
        for (cell, chance) in self.cells.iter_mut().zip(chances) {
            cell.expected += chance;
        }
        self.cells[chosen].observed += 1.0;
        self.choices += 1;
    }

    /// Runs a chi-square test, and reports the cell that is furthest off under its `name`.
    fn test(&self, name: fn(usize) -> String) -> Verdict {
        let cells = &self.cells;
        let choices = self.choices;
        if cells.len() == 1 {
            return Status::NotTested.because("A task has only one alternative, in a fixed place.");
        }
        if cells.is_empty() || cells.iter().any(|cell| cell.expected < MIN_EXPECTED) {
            return Status::NotTested.because(format!(
                "{choices} usable answers leave some place with too few."
            ));
        }

        let statistic = cells
            .iter()
            .map(|cell| (cell.observed - cell.expected).powi(2) / cell.expected)
            .sum();
        let p = chi_square_tail(statistic, cells.len() - 1);

        let mut worst = 0;
        for index in 1..cells.len() {
            if self.bias(index).total_cmp(&self.bias(worst)).is_gt() {
                worst = index;
            }
        }

        let finding = format!(
            "{} got {} of choices, where {} was expected ({}).",
            name(worst),
            per_cent(cells[worst].observed / choices as f64),
            per_cent(cells[worst].expected / choices as f64),
            p_value(p)
        );
        let is_biased = p < ERROR_RATE && self.bias(worst) >= SMALLEST_BIAS;
        Verdict::of_test(is_biased, choices, finding)
    }

    /// Returns the share of all choices by which the cell at `index` is off, either way.
    fn bias(&self, index: usize) -> f64 {
        let cell = self.cells[index];
        (cell.observed - cell.expected).abs() / self.choices as f64
    }
}

/// Tests whether more respondents keep to one position than chance allows.
pub(super) fn straight_lining(sheets: &Sheets) -> Verdict {
    let mut tested = 0;
    let mut found = 0;
    let mut expected = 0.0;
    let mut choices = 0;
    for sheet in &sheets.respondents {
        if let Some(habit) = PositionHabit::of(sheet, sheets)
            && habit.chance < STRAIGHT_BY_CHANCE
        {
            tested += 1;
            expected += habit.chance;
            choices += habit.choices;
            if habit.is_straight {
                found += 1;
            }
        }
    }
    if tested == 0 {
        return Status::NotTested
            .because("No respondent answered enough tasks to tell a habit from chance.");
    }

    let p = binomial_tail(found, tested, expected / tested as f64);
    let finding = format!(
        "{found} of {tested} respondents kept to one place in nine tasks of ten, where chance \
         gives {expected:.1} ({}).",
        p_value(p)
    );
    Verdict::of_test(p < ERROR_RATE, choices, finding)
}

/// Whether one respondent kept to one position.
struct PositionHabit {
    is_straight: bool,
    /// How often someone who chose at random would do so.
    chance: f64,
    /// The number of choices that this rests on.
    choices: usize,
}

impl PositionHabit {
    /// Looks at one `sheet`, if any of its choices says something about positions.
    fn of(sheet: &AnswerSheet, sheets: &Sheets) -> Option<Self> {
        // A position is a byte, so there is a count for each value that it can have.
        let mut times_chosen = [0_usize; 1 << u8::BITS];
        let mut fewest_positions = usize::MAX;
        let mut choices = 0;
        for answer in &sheet.answered {
            if let Some(positions) = sheets.positions(answer) {
                times_chosen[usize::from(answer.pick.position)] += 1;
                fewest_positions = fewest_positions.min(positions);
                choices += 1;
            }
        }
        if choices == 0 {
            return None;
        }

        let needed = (STRAIGHT_SHARE * choices as f64).ceil() as usize;
        let positions = fewest_positions as f64;
        Some(Self {
            is_straight: times_chosen.iter().any(|&count| count >= needed),
            chance: positions * binomial_tail(needed, choices, 1.0 / positions),
            choices,
        })
    }
}
