//! The cells that headline a sweep, and what qualifies them, for the terminal and the report alike.

use super::doubts::Doubts;
use super::scope::Scope;
use crate::conjoint::experiment::percent;
use crate::fitted::Fitted;
use crate::spread::sweep::{Spread, SpreadCell};
use crate::support::words::{listed, or_dash, per_cent_interval};

/// The line matters below the lowest level if this share of some population's thresholds is there.
const MANY_BELOW_LEVELS: f64 = 0.1;
/// Below this share, few nodes have enough neighbours to tell a threshold from 0.
const SMALL_SHARE: f64 = 0.05;

/// A sweep's headline results.
pub(super) struct SpreadFinding<'a> {
    spread: &'a Spread,
    fitted: &'a [Fitted],
    /// The one cell that stands for each population of agents.
    pub agents: Vec<&'a SpreadCell>,
    /// The baseline's own cell, if there are no agents to set against it.
    pub alone: Option<&'a SpreadCell>,
}

impl<'a> SpreadFinding<'a> {
    /// Picks the headline cells.
    pub fn new(spread: &'a Spread, fitted: &'a [Fitted]) -> Self {
        let mut agents = Vec::new();
        for fit in fitted {
            if fit.record.name != spread.baseline {
                agents.extend(spread.headline(&fit.record.name));
            }
        }

        let mut alone = None;
        if agents.is_empty() {
            // A lone population is mixed into itself. Otherwise no cell has any agents.
            alone = spread.headline(&spread.baseline).or(spread.cells.first());
        }
        Self {
            spread,
            fitted,
            agents,
            alone,
        }
    }

    /// Returns the doubts about every fit that the sweep drew on.
    pub fn doubts(&self) -> Doubts<'a> {
        Doubts::of(self.fits_drawn_on())
    }

    /// Returns the doubts about the baseline, on which every cell rests.
    pub fn baseline_doubts(&self) -> Doubts<'a> {
        Doubts::among(self.fitted, &[&self.spread.baseline])
    }

    /// Returns the doubts about the fits that one `cell` rests on.
    pub fn doubts_about(&self, cell: &SpreadCell) -> Doubts<'a> {
        if cell.agent_share == 0.0 {
            return self.baseline_doubts();
        }
        Doubts::among(self.fitted, &[&self.spread.baseline, &cell.population])
    }

    /// Lists the cells of agents that may get a verdict.
    pub fn sound_agents(&self) -> Vec<&'a SpreadCell> {
        let mut cells = self.agents.clone();
        cells.retain(|cell| !self.doubts_about(cell).forbid_verdict());
        cells
    }

    /// Says what no conclusion can be drawn about, and why, if a fit failed.
    pub fn no_conclusion(&self) -> Option<String> {
        if self.baseline_doubts().forbid_verdict() {
            self.doubts().no_conclusion_about("the spread")
        } else {
            self.doubts().no_conclusion()
        }
    }

    /// Names whom the intervals speak of, as in "the interval is for …".
    pub fn whom(&self) -> String {
        Scope::new(self.spread.with_sampling).whom(self.fits_drawn_on())
    }

    /// Says how the results depend on shares of peers that were never shown, if they do.
    pub fn unshown_shares(&self) -> Option<String> {
        if self.baseline_doubts().forbid_verdict() {
            return None;
        }
        let Some(mut unshown) = self.spread.unshown.clone() else {
            return self.line_below_levels();
        };

        // A range of results would be a verdict too.
        if !self.agents.is_empty() {
            let sound = self.sound_agents();
            let is_sound = |name: &str| sound.iter().any(|cell| cell.population == name);
            unshown
                .allowed
                .retain(|allowed| is_sound(&allowed.population));
        }
        (!unshown.allowed.is_empty()).then(|| unshown.sentences().join(" "))
    }

    /// Tells whether another response between the levels could undo what `cell` shows.
    pub fn is_open_to_unshown_shares(&self, cell: &SpreadCell) -> bool {
        let mut allowed = self
            .spread
            .unshown
            .iter()
            .flat_map(|unshown| &unshown.allowed);
        let Some(results) = allowed.find(|results| results.population == cell.population) else {
            return false;
        };
        let allows_no_effect =
            results.amplification.low <= 1.0 && 1.0 <= results.amplification.high;
        if cell.amplification.excludes(1.0) {
            allows_no_effect
        } else {
            results.amplification.low < cell.amplification.low
                || results.amplification.high > cell.amplification.high
        }
    }

    /// Says so if many thresholds come from following the line below the lowest level.
    fn line_below_levels(&self) -> Option<String> {
        let social = self.fitted[0].record.experiment.social.as_ref()?;
        let lowest = social.levels.iter().copied().reduce(f64::min)?;
        if lowest < SMALL_SHARE {
            return None;
        }

        let mut names = Vec::new();
        for fit in self.fits_drawn_on() {
            let thresholds = fit.record.summary.thresholds.as_ref()?;
            let below = thresholds.share_met_by(lowest);
            if below >= MANY_BELOW_LEVELS && fit.posterior.curves.is_empty() {
                names.push(&fit.record.name);
            }
        }

        if names.is_empty() {
            return None;
        }
        Some(format!(
            "No share of peers below {} was shown, yet many thresholds of {} lie there, where \
             cascades start. The figures take the straight line to hold there too. To check it, \
             add social levels near {:.0}% and {:.0}%. `social_response = \"monotone\"` shows the \
             range of results that the present answers allow.",
            percent(lowest),
            listed(names),
            100.0 * lowest / 3.0,
            200.0 * lowest / 3.0
        ))
    }

    /// Writes a cell's adoption, its amplification and that among people, each with its mark.
    pub fn figures(&self, cell: &SpreadCell) -> [String; 3] {
        let doubts = self.doubts_about(cell);
        let among_people = cell.people_amplification;
        [
            doubts.marked(per_cent_interval(cell.adoption)),
            doubts.marked(format!("{:.2}", cell.amplification)),
            or_dash(among_people.map(|ratio| doubts.marked(format!("{ratio:.2}")))),
        ]
    }

    fn fits_drawn_on(&self) -> impl Iterator<Item = &'a Fitted> {
        let fits = self.fitted.iter();
        fits.filter(|fit| !self.agents.is_empty() || fit.record.name == self.spread.baseline)
    }
}
