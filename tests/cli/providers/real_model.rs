//! A real model behind llama.cpp. `tests/tools/llama_setup.sh` says how to run this.

use crate::llama::Llama;
use crate::support::{Scratch, study};

#[test]
#[ignore = "needs GROUNDSWELL_LLAMA"]
fn llama_answers_over_both_protocols_and_replays_with_the_server_off() {
    let llama = Llama::start();
    let populations = [
        llama.population("chat", "openai-compatible"),
        llama.population("messages", "anthropic"),
        llama.population("schema", "openai-compatible") + "answer_format = 'json'\n",
    ];
    let scratch =
        Scratch::with_study(&study(3, &populations.concat()).replace("tasks = 12", "tasks = 4"));
    println!("{}", scratch.run("elicit study.toml").ok());
    println!("{}", scratch.run("journal stats out").ok());
    drop(llama);
    for name in ["chat", "messages", "schema"] {
        let rows = scratch.rows(&format!("out/populations/{name}/answers.csv"));
        let count = |outcomes: &[&str]| {
            rows.iter()
                .filter(|row| outcomes.contains(&&*row["outcome"]))
                .count()
        };
        assert_eq!((rows.len(), count(&["failed"])), (12, 0), "{name}");
        // So small a model often rambles, unless a schema holds it.
        assert!(
            count(&["chose", "none"]) >= if name == "schema" { 12 } else { 1 },
            "{name}"
        );
    }
    scratch.copy_journal("out", "replayed");
    scratch
        .run("elicit study.toml --offline --out replayed")
        .ok();
    assert_eq!(scratch.results("replayed"), scratch.results("out"));
}
