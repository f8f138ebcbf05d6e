//! The split of a sweep into parts that can run on different machines.

use std::str::FromStr;

use crate::{Error, Result};

const MAX_SHARDS: usize = 1_000;
const FILE_PREFIX: &str = "part-";

/// One of several parts of a sweep, which can run apart and be merged afterwards.
///
/// The merged results are the same however the sweep was split.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    /// Which part this is, counting from 1.
    index: usize,
    count: usize,
}

impl Shard {
    /// The only shard of a sweep that is not split.
    pub(crate) const WHOLE: Self = Self { index: 1, count: 1 };

    /// Names part `index` of `count`, counting from 1.
    ///
    /// # Errors
    ///
    /// Fails unless `index` is from 1 to `count`, and `count` is at most 1,000.
    pub fn new(index: usize, count: usize) -> Result<Self> {
        if index == 0 || index > count || count > MAX_SHARDS {
            let cause = format!("there is no shard {index} of {count}");
            let remedy = format!("use at most {MAX_SHARDS} shards, and number them from 1");
            return Err(Error::input(cause).remedy(remedy));
        }
        Ok(Self { index, count })
    }

    /// Returns which part this is, counting from 1.
    pub(crate) fn index(self) -> usize {
        self.index
    }

    /// Returns the number of parts in the split.
    pub(crate) fn count(self) -> usize {
        self.count
    }

    /// Returns the name of this shard's file in the folder of shards.
    pub(crate) fn file_name(self) -> String {
        format!("{FILE_PREFIX}{}{}", self.index, file_suffix(self.count))
    }

    /// Lists the numbers of this shard's units, in a sweep of `total` units.
    ///
    /// Units are dealt in turn, so that every shard gets its share of the large networks.
    pub(super) fn units(self, total: usize) -> impl ExactSizeIterator<Item = usize> {
        (self.index - 1..total).step_by(self.count)
    }
}

impl FromStr for Shard {
    type Err = Error;

    /// Reads `I/N`, such as `2/8` for the second part of eight.
    fn from_str(text: &str) -> Result<Self> {
        if let Some((index, count)) = text.split_once('/')
            && let Ok(index) = index.parse()
            && let Ok(count) = count.parse()
            && let Ok(shard) = Self::new(index, count)
        {
            return Ok(shard);
        }
        Err(Error::input(format!(
            "write I/N, such as 2/8, with I from 1 to N and N at most {MAX_SHARDS}"
        )))
    }
}

/// Tells whether a file is named as a shard, but not as one of `count` shards.
pub(super) fn is_of_other_split(file_name: &str, count: usize) -> bool {
    file_name.starts_with(FILE_PREFIX) && !file_name.ends_with(&file_suffix(count))
}

fn file_suffix(count: usize) -> String {
    format!("-of-{count}.jsonl")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_are_numbered_from_one_to_their_count() {
        assert_eq!("2/8".parse::<Shard>().unwrap(), Shard::new(2, 8).unwrap());
        assert_eq!("1/1".parse::<Shard>().unwrap(), Shard::WHOLE);
        assert!(Shard::new(MAX_SHARDS, MAX_SHARDS).is_ok());

        for text in ["0/8", "9/8", "0/0", "1/1001", "2", "a/8", "2/8/9"] {
            assert_eq!(
                text.parse::<Shard>().unwrap_err().to_string(),
                "write I/N, such as 2/8, with I from 1 to N and N at most 1000"
            );
        }
    }

    #[test]
    fn units_are_dealt_in_turn() {
        let units: Vec<usize> = Shard::new(2, 3).unwrap().units(8).collect();
        assert_eq!(units, [1, 4, 7]);
    }
}
