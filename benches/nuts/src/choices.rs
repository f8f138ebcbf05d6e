//! Reading a file of choices that holds only numbers.
//!
//! It has a header, and then a row for each option. The columns are respondent, task, alternative
//! and chosen, and then the predictors.

use crate::likelihood::Rivals;

const RESPONDENT: usize = 0;
const TASK: usize = 1;
const CHOSEN: usize = 3;
const FIRST_PREDICTOR: usize = 4;

/// Everyone's choices, as the likelihood takes them.
pub struct ChoiceData {
    pub respondents: Vec<Rivals>,
    /// The number of coefficients that a respondent has.
    pub size: usize,
}

impl ChoiceData {
    /// Reads the file's text, and panics if it is malformed.
    pub fn parse(text: &str) -> Self {
        let mut rows: Vec<Vec<f64>> = Vec::new();
        for line in text.lines().skip(1) {
            let cells = line.split(',').map(|cell| cell.parse().expect("a number"));
            rows.push(cells.collect());
        }

        let mut respondents = Vec::new();
        for respondent in rows.chunk_by(|a, b| a[RESPONDENT] == b[RESPONDENT]) {
            let tasks = respondent.chunk_by(|a, b| a[TASK] == b[TASK]);
            respondents.push(tasks.map(rival_rows).collect());
        }
        Self {
            respondents,
            size: rows[0].len() - FIRST_PREDICTOR,
        }
    }
}

/// The predictors of each option that was passed over, minus those of the chosen one.
fn rival_rows(task: &[Vec<f64>]) -> Vec<f64> {
    let chosen = task
        .iter()
        .find(|row| row[CHOSEN] == 1.0)
        .expect("a choice");
    let mut differences = Vec::new();
    for rival in task.iter().filter(|row| row[CHOSEN] == 0.0) {
        for column in FIRST_PREDICTOR..rival.len() {
            differences.push(rival[column] - chosen[column]);
        }
    }
    differences
}
