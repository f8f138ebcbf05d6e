//! Setting tasks aside, to be predicted and not fitted.

use crate::conjoint::choices::{Choice, Choices, Respondent};
use crate::support::table::natural_order;

/// Splits the choices into those to fit and each respondent's last `tasks`, in that order.
///
/// Everyone keeps at least one task, and a task is held out in all its repeats.
pub(crate) fn split_holdout(choices: &Choices, tasks: usize) -> (Choices, Choices) {
    let fitted = choices.filtered(|respondent, choice| !is_held_out(respondent, choice, tasks));
    let held_out = choices.filtered(|respondent, choice| is_held_out(respondent, choice, tasks));
    (fitted, held_out)
}

fn is_held_out(respondent: &Respondent, choice: &Choice, tasks: usize) -> bool {
    let mut ids: Vec<&str> = Vec::new();
    for answered in &respondent.choices {
        ids.push(&answered.task.id);
    }
    ids.sort_by(|a, b| natural_order(a, b));
    ids.dedup();

    let fitted_tasks = ids.len().saturating_sub(tasks).max(1);
    let id: &str = &choice.task.id;
    ids[fitted_tasks..].contains(&id)
}
