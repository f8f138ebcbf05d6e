//! From profiles to the columns of the choice model.

use std::ops::Range;

use super::{AttributeKind, Experiment, Task};

/// The coefficients that one attribute, the social signal or the none option owns.
#[derive(Clone, Debug)]
pub(crate) struct Factor {
    pub name: String,
    pub columns: Range<usize>,
    /// The names of its levels if it is effects-coded; empty if it has one linear coefficient.
    pub levels: Vec<String>,
}

/// A reported coefficient: a sum of columns, since the last level is minus the sum of the others.
#[derive(Clone, Debug)]
pub(crate) struct Term {
    pub name: String,
    pub columns: Range<usize>,
    pub sign: f64,
}

impl Term {
    pub fn of<T: Copy + Into<f64>>(&self, coefficients: &[T]) -> f64 {
        self.sign
            * coefficients[self.columns.clone()]
                .iter()
                .map(|&value| value.into())
                .sum::<f64>()
    }
}

/// The columns: the attributes in order, then the social signal, then the none constant.
#[derive(Clone, Debug)]
pub(crate) struct Coding {
    pub factors: Vec<Factor>,
    pub size: usize,
    pub social: Option<usize>,
    pub none: Option<usize>,
}

impl Coding {
    pub fn new(experiment: &Experiment) -> Self {
        let mut coding = Self {
            factors: Vec::new(),
            size: 0,
            social: None,
            none: None,
        };
        for attribute in &experiment.attributes {
            let levels = attribute
                .levels
                .iter()
                .filter(|_| attribute.kind == AttributeKind::Categorical);
            coding.add(
                &attribute.name,
                levels.map(|level| level.value.clone()).collect(),
            );
        }
        coding.social = experiment
            .social
            .as_ref()
            .map(|social| coding.add(&social.name, Vec::new()));
        coding.none = experiment
            .none
            .as_ref()
            .map(|_| coding.add("none", Vec::new()));
        coding
    }

    fn add(&mut self, name: &str, levels: Vec<String>) -> usize {
        let first = self.size;
        self.size += levels.len().max(2) - 1;
        self.factors.push(Factor {
            name: name.to_owned(),
            columns: first..self.size,
            levels,
        });
        first
    }

    /// The row of a profile, or of a product, which lacks the social signal.
    pub fn row(&self, cells: &[f64]) -> Vec<f64> {
        let mut row = vec![0.0; self.size];
        for (factor, &cell) in self.factors.iter().zip(cells) {
            let own = &mut row[factor.columns.clone()];
            if factor.levels.is_empty() {
                own[0] = cell;
            } else if let Some(level) = own.get_mut(cell as usize) {
                *level = 1.0;
            } else {
                own.fill(-1.0);
            }
        }
        row
    }

    /// A row for each option of `task`, the none option last.
    pub fn rows(&self, task: &Task) -> Vec<Vec<f64>> {
        let width = self.factors.len() - usize::from(self.none.is_some());
        let none = self.none.map(|none| {
            (0..self.size)
                .map(|column| f64::from(column == none))
                .collect()
        });
        task.cells
            .chunks(width)
            .map(|profile| self.row(profile))
            .chain(none)
            .collect()
    }

    pub fn terms(&self) -> Vec<Term> {
        let mut terms = Vec::new();
        for Factor {
            name,
            columns,
            levels,
        } in &self.factors
        {
            if levels.is_empty() {
                terms.push(Term {
                    name: name.clone(),
                    columns: columns.clone(),
                    sign: 1.0,
                });
            }
            for (column, level) in (columns.start..).zip(levels) {
                let (columns, sign) = if column < columns.end {
                    (column..column + 1, 1.0)
                } else {
                    (columns.clone(), -1.0)
                };
                terms.push(Term {
                    name: format!("{name}:{level}"),
                    columns,
                    sign,
                });
            }
        }
        terms
    }
}
