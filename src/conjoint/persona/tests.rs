use std::collections::BTreeSet;

use super::*;
use crate::Result;
use crate::support::toml_file::TomlFile;

/// A table with a byte-order mark, leading zeros, a quoted comma, template syntax and gaps.
const AWKWARD: &str = "\u{feff}id,Postcode,income,note
007,02139,\"Less than $5,000\",{{ x }}
8,NA,,hi
";

/// Loads personas from `csv`, with these lines in the `[personas]` table.
fn load(csv: &str, settings: &str) -> Result<Vec<Persona>> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("people.csv"), csv).unwrap();
    let study = TomlFile {
        path: folder.path().join("study.toml"),
        text: format!("file = 'people.csv'\n{settings}"),
    };
    study.parse::<PersonaTable>()?.load(&study, 0)
}

#[track_caller]
fn assert_refused(csv: &str, settings: &str, message: &str) {
    let error = load(csv, settings).unwrap_err().to_string();
    assert!(error.contains(message), "{error}");
}

fn values(persona: &Persona) -> Vec<&str> {
    persona.traits.iter().map(|known| &*known.value).collect()
}

fn count_in_group(personas: &[Persona], group: &str) -> usize {
    personas
        .iter()
        .filter(|persona| persona.get("group") == Some(group))
        .count()
}

#[test]
fn text_is_passed_on_verbatim() {
    let personas = load(AWKWARD, "").unwrap();
    assert_eq!(personas[0].id, "007");
    assert_eq!(
        values(&personas[0]),
        ["02139", "Less than $5,000", "{{ x }}"]
    );
}

#[test]
fn missing_traits_follow_the_policy() {
    let omitted = load(AWKWARD, "").unwrap();
    assert_eq!(values(&omitted[1]), ["hi"]);

    let dropped = load(AWKWARD, "missing = 'drop'").unwrap();
    assert_eq!(dropped.len(), 1);

    assert_refused(
        AWKWARD,
        "missing = 'error'",
        "people.csv:3: `Postcode` is missing",
    );
}

#[test]
fn codes_become_labels_and_an_unknown_code_is_named() {
    let labels = "labels.sex = { 1 = 'male', 2 = 'female', 9 = '' }";

    let personas = load("id,sex\na,2.0\nb,9\n", labels).unwrap();
    assert_eq!(personas[0].get("sex"), Some("female"));
    assert_eq!(personas[1].get("sex"), None);

    assert_refused("id,sex\na,3\n", labels, "people.csv:2: the code `3`");
}

#[test]
fn a_doubled_id_names_both_lines() {
    let csv = "id,age\na,1\nb,2\na,3\n";
    assert_refused(csv, "", "people.csv:4: the id `a` is doubled: line 2");
}

#[test]
fn weights_set_the_shares_and_a_larger_sample_keeps_the_smaller() {
    let csv = "id,group,w\na,x,3\nb,y,1\nc,z,0\n";

    let large = load(csv, "weight = 'w'\ncount = 4000").unwrap();
    assert!((2900..3100).contains(&count_in_group(&large, "x")));
    assert_eq!(count_in_group(&large, "z"), 0);

    let small = load(csv, "weight = 'w'\ncount = 50").unwrap();
    for persona in &small {
        assert!(large.contains(persona), "{}", persona.id);
    }
}

#[test]
fn rows_without_ids_keep_their_identity_in_any_order() {
    let personas = load("age,job\n30,cook\n40,vet\n30,cook\n", "").unwrap();
    let reordered = load("age,job\n40,vet\n30,cook\n30,cook\n", "").unwrap();
    assert_eq!(personas, reordered);

    let ids: BTreeSet<&String> = personas.iter().map(|persona| &persona.id).collect();
    assert_eq!(ids.len(), 3);
}
