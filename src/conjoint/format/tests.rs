use super::*;
use crate::conjoint::choices::{Choice, Choices, Respondent};
use crate::conjoint::experiment::{Experiment, Product, Task};
use crate::conjoint::persona::{Persona, Trait};
use crate::support::files::json;

/// Returns one respondent with a choice, and one with only a gap.
fn choices() -> Choices {
    let choice = Choice {
        task: Task {
            id: "1".into(),
            cells: [0.0, 0.5].into(),
        },
        repeat: 1,
        chosen: 2,
    };
    let answered = Respondent {
        id: "a".to_owned(),
        choices: vec![choice],
        gaps: 0,
    };
    let silent = Respondent {
        id: "b".to_owned(),
        choices: Vec::new(),
        gaps: 1,
    };
    Choices {
        respondents: vec![answered, silent],
    }
}

fn persona() -> Persona {
    let age = Trait {
        column: "agep".to_owned(),
        name: "age".to_owned(),
        value: "30".to_owned(),
    };
    Persona {
        id: "a".to_owned(),
        traits: vec![age],
        text: Some("Hello.".to_owned()),
    }
}

#[test]
fn the_stamp_of_choices_is_pinned() {
    assert_eq!(
        choices_stamp(&choices()),
        "9482f7dfbe5160696f44ae5309675937"
    );
}

#[test]
fn the_json_of_choices_is_pinned() {
    let expected = concat!(
        r#"{"respondents":[{"id":"a","choices":["#,
        r#"{"task":{"id":"1","cells":[0.0,0.5]},"repeat":1,"picked":2}],"gaps":0},"#,
        r#"{"id":"b","choices":[],"gaps":1}]}"#,
    );
    assert_eq!(json(&ChoicesV1::from(&choices())), expected);
}

#[test]
fn a_made_up_id_is_pinned() {
    let persona = persona();
    assert_eq!(
        made_up_id(&persona.traits, persona.text.as_deref()),
        "p27e2ed09"
    );
}

#[test]
fn the_json_of_a_persona_is_pinned_and_reads_back() {
    let expected =
        r#"{"id":"a","traits":[{"column":"agep","name":"age","value":"30"}],"text":"Hello."}"#;
    assert_eq!(json(&PersonaV1::from(&persona())), expected);

    let stored: PersonaV1 = serde_json::from_str(expected).unwrap();
    assert_eq!(Persona::from(stored), persona());
}

#[test]
fn the_json_of_a_product_is_pinned_and_reads_back() {
    let product = Product {
        name: "red/4".to_owned(),
        cells: vec![0.0, 4.0],
    };
    let expected = r#"{"name":"red/4","cells":[0.0,4.0]}"#;
    assert_eq!(json(&ProductV1::from(&product)), expected);

    let stored: ProductV1 = serde_json::from_str(expected).unwrap();
    assert_eq!(Product::from(stored), product);
}

#[test]
fn the_json_of_an_experiment_is_pinned_and_reads_back() {
    let text = "
        none = 'Neither.'
        tasks = 2
        alternatives = 3
        social = { name = 'peers', levels = [0.1, 0.9] }
        attributes = [
            { name = 'colour', levels = ['red'] },
            { name = 'price', kind = 'numeric', levels = [{ value = 4, text = '$4' }] },
        ]
        prohibited = [{ price = 4, colour = 'red' }]
    ";
    let experiment: Experiment = toml::from_str(text).unwrap();
    let expected = concat!(
        r#"{"scenario":"","question":null,"none":"Neither.","tasks":2,"alternatives":3,"seed":0,"#,
        r#""order":"shuffled","memory":"conversation","#,
        r#""social":{"name":"peers","label":null,"levels":[0.1,0.9]},"attributes":["#,
        r#"{"name":"colour","label":null,"kind":"categorical","#,
        r#""levels":[{"value":"red","text":null}]},"#,
        r#"{"name":"price","label":null,"kind":"numeric","levels":[{"value":"4","text":"$4"}]}],"#,
        r#""prohibited":[{"colour":{"value":"red","text":null},"#,
        r#""price":{"value":"4","text":null}}],"tasks_from":null,"products":null}"#,
    );
    assert_eq!(json(&ExperimentV1::from(&experiment)), expected);

    let stored: ExperimentV1 = serde_json::from_str(expected).unwrap();
    let read_back = Experiment::from(stored);
    assert_eq!(json(&ExperimentV1::from(&read_back)), expected);
}

#[test]
fn the_names_of_the_other_order_and_memory_are_pinned() {
    assert_eq!(json(&OrderV1::Fixed), r#""fixed""#);
    assert_eq!(json(&MemoryV1::None), r#""none""#);
}
