//! Ordering by score, which feeds and recall share.

/// An item, a member or a memory that competes for a place in a prompt.
pub(super) struct ScoredId {
    pub id: u32,
    pub score: f64,
}

/// Puts the highest score first. The sort is stable, so the given order breaks ties.
pub(super) fn sort_best_first(candidates: &mut [ScoredId]) {
    candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
}
