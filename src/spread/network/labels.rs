//! Node labels. Those that are plain whole numbers are kept as numbers, which spares a large
//! network a hash table of strings; `007` is not one of them.

use std::collections::HashMap;

use crate::support::table::natural_order;

/// Marks a provisional id as the place of a text, not a number.
const TEXT: u32 = 1 << 31;

fn plain_number(label: &str) -> Option<u32> {
    let is_plain = label.len() <= 9
        && label.bytes().all(|byte| byte.is_ascii_digit())
        && (label == "0" || !label.starts_with('0'));
    label.parse().ok().filter(|_| is_plain)
}

/// Numbers in rising order, then texts in natural order.
#[derive(Clone, Debug, Default)]
pub(super) struct Labels {
    numbers: Vec<u32>,
    texts: Vec<Box<str>>,
}

impl Labels {
    pub fn numbered(count: usize) -> Self {
        Self {
            numbers: (0..count as u32).collect(),
            texts: Vec::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.numbers.len() + self.texts.len()
    }

    pub fn find(&self, label: &str) -> Option<usize> {
        match plain_number(label) {
            Some(number) if self.numbers.get(number as usize) == Some(&number) => {
                Some(number as usize)
            }
            Some(number) => self.numbers.binary_search(&number).ok(),
            None => Some(
                self.numbers.len()
                    + self
                        .texts
                        .binary_search_by(|text| natural_order(text, label))
                        .ok()?,
            ),
        }
    }

    pub fn get(&self, node: usize) -> Option<String> {
        let text = || {
            self.texts
                .get(node - self.numbers.len())
                .map(ToString::to_string)
        };
        self.numbers.get(node).map(u32::to_string).or_else(text)
    }
}

/// Gives labels provisional ids while a file is read.
#[derive(Default)]
pub(super) struct Interner {
    texts: HashMap<Box<str>, u32>,
}

impl Interner {
    pub fn id(&mut self, label: &str) -> u32 {
        plain_number(label)
            .or_else(|| self.texts.get(label).copied())
            .unwrap_or_else(|| {
                let id = TEXT | self.texts.len() as u32;
                self.texts.insert(label.into(), id);
                id
            })
    }

    /// Sorts the labels, and turns each provisional id in `ids` into its node's number.
    pub fn finish(self, ids: &mut [u32], lone: &[u32]) -> Labels {
        let all_numbers = || ids.iter().chain(lone).copied().filter(|id| id & TEXT == 0);
        let top = all_numbers().max().map_or(0, |top| top as usize + 1);
        // A table of ranks is fastest, unless the numbers are few and far apart.
        let mut ranks = vec![0u32; if top <= 4 * ids.len() { top } else { 0 }];
        let numbers: Vec<u32> = if ranks.is_empty() {
            let mut numbers: Vec<u32> = all_numbers().collect();
            numbers.sort_unstable();
            numbers.dedup();
            numbers
        } else {
            let mut seen = vec![false; top];
            all_numbers().for_each(|number| seen[number as usize] = true);
            (0..top as u32)
                .filter(|&number| seen[number as usize])
                .collect()
        };
        if !ranks.is_empty() {
            numbers
                .iter()
                .zip(0..)
                .for_each(|(&number, rank)| ranks[number as usize] = rank);
        }
        let mut texts: Vec<(Box<str>, u32)> = self.texts.into_iter().collect();
        texts.sort_unstable_by(|a, b| natural_order(&a.0, &b.0));
        let mut text_ranks = vec![0; texts.len()];
        texts
            .iter()
            .zip(numbers.len() as u32..)
            .for_each(|((_, id), rank)| text_ranks[(id ^ TEXT) as usize] = rank);
        for id in ids {
            *id = match *id {
                text if text & TEXT != 0 => text_ranks[(text ^ TEXT) as usize],
                number if numbers.len() == top => number,
                number => ranks
                    .get(number as usize)
                    .copied()
                    .unwrap_or_else(|| numbers.partition_point(|&own| own < number) as u32),
            };
        }
        Labels {
            numbers,
            texts: texts.into_iter().map(|(text, _)| text).collect(),
        }
    }
}
