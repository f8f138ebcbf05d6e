//! A real model behind llama.cpp. `tests/tools/llama_setup.sh` says how to run this.

use crate::llama::Llama;
use crate::support::{Row, Scratch, study};

fn count_with_outcome(answers: &[Row], outcome: &str) -> usize {
    answers
        .iter()
        .filter(|row| row["outcome"] == outcome)
        .count()
}

#[test]
#[ignore = "needs GROUNDSWELL_LLAMA"]
fn llama_answers_over_both_protocols_and_replays_with_the_server_off() {
    let llama = Llama::start();
    let populations = [
        llama.population("chat", "openai-compatible"),
        llama.population("messages", "anthropic"),
        llama.population("schema", "openai-compatible") + "answer_format = 'json'\n",
    ];
    let scratch = Scratch::with_study(&study(3, &populations.concat()));
    scratch.edit("study.toml", "tasks = 12", "tasks = 4");

    println!("{}", scratch.run("elicit study.toml").ok());
    println!("{}", scratch.run("journal stats out").ok());
    drop(llama);

    // So small a model often rambles, unless a schema holds it.
    for (name, fewest_usable) in [("chat", 1), ("messages", 1), ("schema", 12)] {
        let answers = scratch.rows(&format!("out/populations/{name}/answers.csv"));
        assert_eq!(answers.len(), 12, "{name}");
        assert_eq!(count_with_outcome(&answers, "failed"), 0, "{name}");
        let usable = count_with_outcome(&answers, "chose") + count_with_outcome(&answers, "none");
        assert!(usable >= fewest_usable, "{name}");
    }

    scratch.copy_journal("out", "replayed");
    scratch
        .run("elicit study.toml --offline --out replayed")
        .ok();
    assert_eq!(scratch.results("replayed"), scratch.results("out"));
}
