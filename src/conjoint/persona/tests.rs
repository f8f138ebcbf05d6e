use super::*;

fn load(csv: &str, settings: &str) -> Result<Vec<Persona>> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("people.csv"), csv).unwrap();
    let study = TomlFile {
        path: folder.path().join("study.toml"),
        text: format!("file = 'people.csv'\n{settings}"),
    };
    study.parse::<PersonaTable>()?.load(&study, 0)
}

const AWKWARD: &str =
    "\u{feff}id,Postcode,income,note\n007,02139,\"Less than $5,000\",{{ x }}\n8,NA,,hi\n";

#[test]
fn text_is_passed_on_verbatim_and_gaps_follow_the_policy() {
    let personas = load(AWKWARD, "").unwrap();
    let values = |persona: &Persona| {
        persona
            .traits
            .iter()
            .map(|own| own.value.clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(personas[0].id, "007");
    assert_eq!(
        values(&personas[0]),
        ["02139", "Less than $5,000", "{{ x }}"]
    );
    assert_eq!(values(&personas[1]), ["hi"]);
    assert_eq!(load(AWKWARD, "missing = 'drop'").unwrap().len(), 1);
    let error = load(AWKWARD, "missing = 'error'").unwrap_err().to_string();
    assert!(
        error.contains("people.csv:3: `Postcode` is missing"),
        "{error}"
    );
}

#[test]
fn codes_become_labels_and_an_unknown_code_is_named() {
    let labels = "labels.sex = { 1 = 'male', 2 = 'female', 9 = '' }";
    let personas = load("id,sex\na,2.0\nb,9\n", labels).unwrap();
    assert_eq!(
        (personas[0].get("sex"), personas[1].get("sex")),
        (Some("female"), None)
    );
    assert!(
        load("id,sex\na,3\n", labels)
            .unwrap_err()
            .to_string()
            .contains("people.csv:2: the code `3`")
    );
}

#[test]
fn a_doubled_id_names_both_lines() {
    let error = load("id,age\na,1\nb,2\na,3\n", "").unwrap_err().to_string();
    assert!(
        error.contains("people.csv:4: the id `a` is doubled: line 2"),
        "{error}"
    );
}

#[test]
fn weights_set_the_shares_and_a_larger_sample_keeps_the_smaller() {
    let csv = "id,group,w\na,x,3\nb,y,1\nc,z,0\n";
    let large = load(csv, "weight = 'w'\ncount = 4000").unwrap();
    let count = |group| {
        large
            .iter()
            .filter(|persona| persona.get("group") == Some(group))
            .count()
    };
    assert!((2900..3100).contains(&count("x")) && count("z") == 0);
    assert!(
        load(csv, "weight = 'w'\ncount = 50")
            .unwrap()
            .iter()
            .all(|persona| large.contains(persona))
    );
}

#[test]
fn rows_without_ids_keep_their_identity_in_any_order() {
    let personas = load("age,job\n30,cook\n40,vet\n30,cook\n", "").unwrap();
    assert_eq!(
        personas,
        load("age,job\n40,vet\n30,cook\n30,cook\n", "").unwrap()
    );
    assert_eq!(
        personas
            .iter()
            .map(|persona| &persona.id)
            .collect::<std::collections::BTreeSet<_>>()
            .len(),
        3
    );
}
