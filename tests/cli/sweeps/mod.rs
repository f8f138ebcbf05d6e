//! Sweeps and single cascades.

mod axes;
mod inputs;
mod shards;
mod slurm;

use crate::support::{EXPERIMENT, Scratch, population, study};

/// A study of two small fitted mocks, with these lines under `[diffusion]`.
fn fitted_study(diffusion: &str) -> String {
    let populations = population("people", "mock/people") + &population("eager", "mock/eager");
    study(
        24,
        &format!("{populations}[estimate]\nmax_iterations = 100\n[diffusion]\n{diffusion}"),
    )
}

/// Part-worths under which each respondent has one threshold for all six products.
fn partworths(thresholds: &[f64]) -> String {
    let rows = thresholds
        .iter()
        .zip(1..)
        .map(|(threshold, id)| format!("{id},0,0,0,0,0,4,{}\n", 4.0 * threshold));
    "id,colour:red,colour:green,colour:blue,size:small,size:large,riders,none\n".to_owned()
        + &rows.collect::<String>()
}

/// A study of `people` and `agents` whose thresholds are known exactly, on the network `ties`.
fn known(
    people: &[f64],
    agents: &[f64],
    ties: impl IntoIterator<Item = (usize, usize)>,
    diffusion: &str,
) -> Scratch {
    let table =
        |name: &str| format!("[[populations]]\nname = '{name}'\npartworths = '{name}.csv'\n");
    let (tables, networks) = (
        table("people") + &table("agents"),
        "networks = ['ties.csv']",
    );
    let scratch = Scratch::with_study(&format!(
        "{EXPERIMENT}{tables}[diffusion]\n{networks}\n{diffusion}"
    ));
    scratch.write("people.csv", partworths(people));
    scratch.write("agents.csv", partworths(agents));
    let rows: String = ties
        .into_iter()
        .map(|(a, b)| format!("{a},{b}\n"))
        .collect();
    scratch.write("ties.csv", format!("source,target\n{rows}"));
    scratch
}

fn ring(nodes: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..nodes).map(move |node| (node, (node + 1) % nodes))
}

fn edit_study(scratch: &Scratch, old: &str, new: &str) {
    let text = scratch.read("study.toml");
    assert!(text.contains(old));
    scratch.write("study.toml", text.replace(old, new));
}
