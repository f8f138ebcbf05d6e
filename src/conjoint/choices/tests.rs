use std::collections::BTreeMap;

use super::*;
use crate::testing::experiment;

fn two_options() -> Experiment {
    Experiment {
        alternatives: 2,
        ..experiment("").0
    }
}

fn read_with(
    texts: &[&str],
    columns: &[(&str, &str)],
    unchosen: Option<Unchosen>,
) -> Result<Choices> {
    let folder = tempfile::tempdir().unwrap();
    let paths = ["c.csv", "design.csv"].map(|name| folder.path().join(name));
    paths
        .iter()
        .zip(texts)
        .for_each(|(path, text)| std::fs::write(path, text).unwrap());
    let columns: BTreeMap<_, _> = columns
        .iter()
        .map(|&(ours, theirs)| (ours.to_owned(), theirs.to_owned()))
        .collect();
    let import = ChoiceReader {
        experiment: &two_options(),
        columns: &columns,
        unchosen,
    };
    if texts.len() == 1 {
        import.read(&paths[0])
    } else {
        import.read_sawtooth(&paths[0], &paths[1])
    }
}

fn read(text: &str) -> Result<Choices> {
    read_with(&[text], &[], None)
}

const CLEAN: &str = "respondent,task,alternative,chosen,none,colour,size,peers
7,1,1,0,0,red,small,0.1\n7,1,2,1,0,blue,large,0.9\n7,1,3,0,1,,,
7,2,1,0,0,green,large,0.5\n7,2,2,0,0,red,small,0.9\n7,2,3,1,1,,,\n";

const NO_NONE_ROW: &str = "id,task,alt,choice,colour,size,peers
7,1,1,0,red,small,0.1\n7,1,2,1,blue,large,0.9\n7,2,1,0,green,large,0.5\n7,2,2,0,red,small,0.9\n";

#[test]
fn every_form_gives_the_same_choices() {
    let clean = read(CLEAN).unwrap();
    assert_eq!(
        clean.all().map(|choice| choice.picked).collect::<Vec<_>>(),
        [1, 2]
    );
    assert_eq!(
        *clean.respondents[0].choices[0].task.cells,
        [0.0, 0.0, 0.1, 2.0, 1.0, 0.9]
    );
    let zero_row = "resp.id,ques,alt,choice,colour,size,peers
7,1,1,2,red,small,0.1\n7,1,2,0,blue,large,0.9\n7,1,3,0,0,0,0
7,2,1,3,green,large,0.5\n7,2,2,0,red,small,0.9\n7,2,3,0,0,0,0\n";
    let one_past_the_last = "ID;Task;Alt;Choice;Colour;Size;Peers
7;2;2;3; Red ;SMALL;90%\n7;1;2;2;blue;large;0,9\n7;2;1;3;green;large;0,5\n7;1;1;2;red;small;0,1\n";
    let none_first = "id,task,alt,chosen,none,colour,size,peers
7,1,0,FALSE,TRUE,NA,NA,NA\n7,1,1,FALSE,FALSE,red,small,0.1\n7,1,2,TRUE,FALSE,blue,large,0.9
7,2,0,TRUE,TRUE,NA,NA,NA\n7,2,1,FALSE,FALSE,green,large,0.5\n7,2,2,FALSE,FALSE,red,small,0.9\n";
    for text in [zero_row, one_past_the_last, none_first] {
        assert_eq!(read(text).unwrap(), clean, "{text}");
    }
    assert_eq!(
        read_with(&[NO_NONE_ROW], &[], Some(Unchosen::None)).unwrap(),
        clean
    );
    assert_eq!(
        read_with(
            &[&CLEAN.replace("colour", "hue")],
            &[("colour", "hue")],
            None
        )
        .unwrap(),
        clean
    );
    let design = "Version,Task,Concept,Att 1 - Colour,Att 2 - Size,Att 3 - Peers
4,1,1,1,1,1\n4,1,2,3,2,3\n4,2,1,2,2,2\n4,2,2,1,1,3\n";
    let responses = "sys_RespNum,sys_CBCVersion_CBC,CBC_Random1,CBC_Random2\n7,4,2,3\n";
    assert_eq!(read_with(&[responses, design], &[], None).unwrap(), clean);
}

#[test]
fn our_own_file_imports_again() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("choices.csv");
    read(CLEAN).unwrap().write(&path, &two_options()).unwrap();
    assert_eq!(std::fs::read_to_string(path).unwrap(), CLEAN);
}

#[test]
fn an_unanswered_task_is_a_gap_and_never_none() {
    let choices = read(&CLEAN.replace("7,2,3,1", "7,2,3,0")).unwrap();
    assert_eq!((choices.all().count(), choices.gaps()), (1, 1));
    assert!(
        read(NO_NONE_ROW)
            .unwrap_err()
            .to_string()
            .contains("could mean none or no answer")
    );
    assert_eq!(
        read_with(&[NO_NONE_ROW], &[], Some(Unchosen::Gap))
            .unwrap()
            .gaps(),
        1
    );
}

#[test]
fn bad_rows_are_named() {
    for (text, message) in [
        (
            CLEAN.replace("7,1,1,0", "7,1,1,1"),
            "c.csv:3: task 1 of respondent 7 has two choices",
        ),
        (
            CLEAN.replace("blue", "bleu"),
            "c.csv:3: `bleu` is not a level of `colour`",
        ),
        (
            CLEAN.replace("7,1,2,1", "7,1,1,1"),
            "c.csv:3: an alternative of task 1 of respondent 7 is doubled",
        ),
        (
            CLEAN.replace("0.5", "50"),
            "c.csv:5: `50` in column `peers` is not a share",
        ),
        (
            CLEAN.replace("7,1,1,0,0,red,small,0.1\n", ""),
            "c.csv:2: task 1 of respondent 7 has 1 alternative",
        ),
        (
            NO_NONE_ROW.replace("7,2,1,0", "7,2,1,2"),
            "c.csv:3: the column `choice` mixes",
        ),
    ] {
        let error = read(&text).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn tied_attributes_and_unseen_levels_are_named() {
    let (experiment, file) = experiment("");
    let designer = crate::conjoint::experiment::Designer::new(&experiment, &file).unwrap();
    let faults = |change: fn(&mut [f64])| {
        let mut tasks: Vec<Task> = (0..20)
            .flat_map(|persona| designer.tasks(&persona.to_string()))
            .collect();
        tasks
            .iter_mut()
            .flat_map(|task| task.cells.chunks_mut(3))
            .for_each(change);
        design_faults(&experiment, tasks.iter())
    };
    assert_eq!(faults(|_| ()), [""; 0]);
    assert_eq!(
        faults(|cells| cells[1] = f64::from(cells[0] == 0.0)),
        ["`size` always moves together with `colour`"]
    );
    assert_eq!(
        faults(|cells| cells[0] = cells[0].min(1.0)),
        ["the level `blue` of `colour` is never shown"]
    );
    assert_eq!(
        faults(|cells| cells[2] = 0.5),
        ["`peers` hardly varies within a task"]
    );
}
