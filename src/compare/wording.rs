//! A comparison in sentences, which are the same in the terminal and in the report.

use super::{Comparison, SMALL_GROUP};
use crate::estimate::Evidence;
use crate::support::stats::Interval;
use crate::support::words::per_cent;

impl Comparison {
    /// States the main finding, and what it rests on.
    pub(super) fn in_a_sentence(&self) -> String {
        let mut text = self.verdict();
        if let Some(noise) = self.repeat_noise {
            text += &format!(" Merely asking again moves it by up to {noise:.3}.");
        }
        if let Some(adoption) = self.simulated_adoption {
            text += &format!(
                " In simulation, adoption is {} against {}.",
                per_cent(adoption.first.mean),
                per_cent(adoption.second.mean)
            );
        }
        if self.first.evidence == Evidence::Mock || self.second.evidence == Evidence::Mock {
            text += " This rests on mock answers.";
        }
        text
    }

    /// Says whether the mean thresholds differ, and by how much.
    fn verdict(&self) -> String {
        let first = &self.first.name;
        let second = &self.second.name;
        let Some(Interval { mean, low, high }) = self.mean_threshold_difference else {
            return format!(
                "This experiment has no thresholds, so {first} and {second} are compared on \
                 importances and choices."
            );
        };
        if self.different != Some(true) {
            return format!(
                "There is no clear difference between {first} and {second}: their mean thresholds \
                 differ by {mean:+.3} (90% interval {low:+.3} to {high:+.3})."
            );
        }

        let amount = if mean < 0.0 { "less" } else { "more" };
        let direction = if mean < 0.0 { "lower" } else { "higher" };
        let size = mean.abs();
        let least = low.abs().min(high.abs());
        let most = low.abs().max(high.abs());
        format!(
            "It takes {amount} peer adoption to move {first} than {second}: its mean threshold is \
             {size:.3} {direction} (90% interval {least:.3} to {most:.3})."
        )
    }

    /// Lists what a reader of the tables should know.
    pub fn footnotes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        if self.subgroups.iter().any(|subgroup| subgroup.small) {
            notes.push(format!(
                "* A small group: fewer than {SMALL_GROUP} respondents."
            ));
        }
        if !self.subgroups.is_empty() {
            notes.push(String::from(
                "The fit draws respondents towards their population's mean, so a subgroup's own \
                 difference is understated unless its trait is among the `covariates`.",
            ));
        }

        let has_answers_from_file =
            self.first.collection.model.is_none() || self.second.collection.model.is_none();
        if self.different_respondents {
            notes.push(String::from(
                "The respondents differ, so the interval of the mean also allows for who was \
                 drawn, and choices are predicted from the other population as a whole.",
            ));
        } else if has_answers_from_file {
            notes.push(String::from(
                "Respondents with one id are taken to be the same people. If they are not, give \
                 them other ids, or the interval is too narrow.",
            ));
        }

        if let Some(adoption) = self.simulated_adoption {
            notes.push(format!(
                "Adoption is simulated with everyone of one population, on {}.",
                adoption.networks
            ));
        }
        notes
    }
}
