//! Every kind of input, in every form that people save it in.

use std::fs;
use std::io::Write;

use crate::support::{EXPERIMENT, Scratch, population, real_data};

const PEOPLE: &str = "id,postcode,income,note\n007,02139,Less than $5 000,Zoë {{ x }}\n8,10001,NA,\n9,94110,More,fine\n";
const PRODUCTS: &str = "product,colour,size\nbasic,red,small\nplus,blue,large\n";
const TIES: &str = "source,target,weight\n007,7,0.5\n7,Zoë,1.5\nZoë,8,2\n";
const THRESHOLDS: &str = "node,threshold\n007,1\n7,0.25\nZoë,0.4\n8,1.5\n";

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(bytes)
        .collect()
}

/// The ways of saving any text.
fn encodings(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    vec![
        ("a byte-order mark", format!("\u{feff}{text}").into()),
        ("UTF-16, little-endian", utf16(text, u16::to_le_bytes)),
        ("UTF-16, big-endian", utf16(text, u16::to_be_bytes)),
        ("Windows-1252", text.chars().map(|c| c as u8).collect()),
        (
            "accents apart from their letters",
            text.replace('ë', "e\u{308}")
                .replace('é', "e\u{301}")
                .into(),
        ),
        ("CRLF", text.replace('\n', "\r\n").into()),
        ("CR", text.replace('\n', "\r").into()),
        ("no last line end", text.trim_end().into()),
        ("empty rows", text.replace('\n', "\n\n").into()),
    ]
}

/// The ways of saving a table that has no comma or quotation mark in a cell.
fn forms(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let (header, body) = text.split_once('\n').unwrap();
    let each_cell = |change: &dyn Fn(&str) -> String, mark: &str| -> String {
        text.lines()
            .map(|line| line.split(',').map(change).collect::<Vec<_>>().join(mark) + "\n")
            .collect()
    };
    let decimal_comma = |cell: &str| {
        if cell.parse::<f64>().is_ok() {
            cell.replace('.', ",")
        } else {
            cell.to_owned()
        }
    };
    let mut zipped = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    zipped.write_all(text.as_bytes()).unwrap();
    let layouts = [
        (
            "semicolons and decimal commas",
            each_cell(&decimal_comma, ";"),
        ),
        ("tabs", text.replace(',', "\t")),
        ("stray spaces", each_cell(&|cell| format!(" {cell} "), ",")),
        (
            "quotation marks",
            each_cell(&|cell| format!("\"{cell}\""), ","),
        ),
        (
            "a header in capitals",
            format!("{}\n{body}", header.to_uppercase()),
        ),
        ("title rows", format!("Exported on Monday\n\n{text}")),
        (
            "rows in reverse",
            format!(
                "{header}\n{}",
                body.lines()
                    .rev()
                    .map(|line| format!("{line}\n"))
                    .collect::<String>()
            ),
        ),
        ("empty columns at the end", text.replace('\n', ",,\n")),
    ];
    let layouts = layouts
        .into_iter()
        .map(|(name, text)| (name, text.into_bytes()));
    encodings(text)
        .into_iter()
        .chain(layouts)
        .chain([("gzip", zipped.finish().unwrap())])
        .collect()
}

/// Checks that each variant of the file `name` leaves `result` as the clean file does.
fn assert_same(
    scratch: &Scratch,
    name: &str,
    variants: Vec<(&str, Vec<u8>)>,
    result: impl Fn() -> String,
) {
    let (clean, expected) = (scratch.read(name), result());
    for (form, bytes) in variants {
        scratch.write(name, bytes);
        assert_eq!(result(), expected, "{name} with {form}");
    }
    scratch.write(name, clean);
}

fn workbook(name: &str) -> (&'static str, Vec<u8>) {
    (
        "xlsx",
        fs::read(format!(
            "{}/tests/fixtures/workbooks/{name}.xlsx",
            env!("CARGO_MANIFEST_DIR")
        ))
        .unwrap(),
    )
}

fn asked(personas: &str) -> Scratch {
    let experiment = EXPERIMENT
        .replace("tasks = 12", "tasks = 4\nproducts = 'products.csv'")
        .replace("bicycle", "vélo");
    let scratch = Scratch::with_study(&format!(
        "{experiment}[personas]\n{personas}\n[estimate]\nmax_iterations = 20\n{}",
        population("own", "mock/people")
    ));
    scratch.write("people.csv", PEOPLE);
    scratch.write("products.csv", PRODUCTS);
    scratch
}

#[test]
fn personas_products_and_the_study_read_the_same_in_every_form() {
    let scratch = asked("file = 'people.csv'");
    let first = scratch.run("check study.toml");
    assert!(
        first.stdout.contains(
            "Your postcode is 02139. Your income is Less than $5 000. Your note is Zoë {{ x }}."
        ),
        "{first:?}"
    );
    assert!(
        first
            .stderr
            .contains("1 of 3 rows have an empty or NA cell"),
        "{first:?}"
    );
    scratch.run("run study.toml").ok();
    // Any change in a prompt would miss the journal.
    let replayed = || {
        scratch.run("estimate study.toml").ok()
            + &scratch.read("out/populations/own/thresholds.csv")
    };
    assert_same(
        &scratch,
        "people.csv",
        [forms(PEOPLE), vec![workbook("people")]].concat(),
        replayed,
    );
    let recased = (
        "levels in capitals",
        PRODUCTS
            .replace("red", "RED")
            .replace("large", "Large")
            .into(),
    );
    assert_same(
        &scratch,
        "products.csv",
        [forms(PRODUCTS), vec![recased, workbook("products")]].concat(),
        replayed,
    );
    assert_same(
        &scratch,
        "study.toml",
        encodings(&scratch.read("study.toml")),
        replayed,
    );
    scratch.write("people.csv", format!("{PEOPLE}Total,106250,,\n"));
    scratch
        .run("check study.toml")
        .fails(2, &["people.csv:5:", "looks like a total"]);
}

#[test]
fn choices_read_the_same_in_every_form() {
    let scratch = Scratch::with_study(&format!(
        "{EXPERIMENT}[[populations]]\nname = 'own'\nchoices = 'choices.csv'"
    ));
    let clean = "respondent,task,alternative,chosen,none,colour,size,riders\n007,1,1,0,0,red,small,0.2\n007,1,2,1,0,blue,large,0.5\n\
        007,1,3,0,0,green,small,0.8\n007,1,4,0,1,,,\nZoë,1,1,0,0,green,large,0.5\nZoë,1,2,0,0,red,large,0.2\nZoë,1,3,0,0,blue,small,0.8\nZoë,1,4,1,1,,,\n";
    scratch.write("choices.csv", clean);
    let written =
        || scratch.run("elicit study.toml").ok() + &scratch.read("out/populations/own/choices.csv");
    assert!(written().ends_with(clean));
    let per_cents = (
        "per cents",
        clean
            .replace("0.2", "20%")
            .replace("0.5", "50%")
            .replace("0.8", "80 %")
            .into(),
    );
    assert_same(
        &scratch,
        "choices.csv",
        [forms(clean), vec![per_cents, workbook("choices")]].concat(),
        written,
    );
    for (old, new, line, cause) in [
        ("blue,large", "bleu,large", 3, "`bleu` is not a level"),
        ("007,1,3,0", "007,1,3,1", 4, "task 1 of respondent 007"),
    ] {
        scratch.write("choices.csv", clean.replace(old, new));
        scratch
            .run("elicit study.toml")
            .fails(2, &[&format!("choices.csv:{line}:"), cause]);
    }
}

#[test]
fn networks_and_thresholds_read_the_same_in_every_form() {
    let scratch = Scratch::new();
    scratch.write("ties.csv", TIES);
    scratch.write("thresholds.csv", THRESHOLDS);
    let spread = || {
        scratch
            .run("cascade ties.csv --thresholds thresholds.csv --seeds 007")
            .ok()
    };
    assert!(spread().ends_with("007,0\n7,1\nZoë,2\n"), "{}", spread());
    assert_same(
        &scratch,
        "ties.csv",
        [forms(TIES), vec![workbook("ties")]].concat(),
        spread,
    );
    let per_cents = ("per cents", THRESHOLDS.replace("0.25", "25%").into());
    assert_same(
        &scratch,
        "thresholds.csv",
        [forms(THRESHOLDS), vec![per_cents, workbook("thresholds")]].concat(),
        spread,
    );
    scratch.write("thresholds.csv", format!("{THRESHOLDS}7,0.9\n"));
    scratch
        .run("cascade ties.csv --thresholds thresholds.csv --seeds 007")
        .fails(2, &["thresholds.csv:6:", "doubled"]);
}

#[test]
fn level_numbers_a_spoilt_matrix_and_a_total_are_not_taken_at_face_value() {
    let experiment = "[experiment]\ntasks = 1\nalternatives = 2\nattributes = [{ name = 'price', kind = 'numeric', levels = [5, 9] }]\n";
    let rest = "[[populations]]\nname = 'own'\nchoices = 'choices.csv'\n[[audit.observed]]\nnetwork = 'ties.csv'\nadoption = 'times.csv'";
    let scratch = Scratch::with_study(&[experiment, rest].concat());
    scratch.write(
        "choices.csv",
        "id,task,alt,chosen,price\n1,1,1,0,2\n1,1,2,1,1\n",
    );
    scratch.write("ties.csv", "V1,V2,V3\n0,x,0\n1,0,1\n0,1,0\n");
    scratch.write("times.csv", "id,time\nV1,1\nV2,2\nV3,3\nTotal,6\n");
    scratch.run("check study.toml").fails(2, &["ties.csv:2:"]);
    scratch.write("ties.csv", "V1,V2,V3\n0,1,0\n1,0,1\n0,1,0\n");
    scratch
        .run("check study.toml")
        .fails(2, &["times.csv:5:", "looks like a total"]);
    scratch.write("times.csv", "id,time\nV1,1\nV2,2\nV3,3\n");
    scratch.run("elicit study.toml").ok();
    assert_eq!(
        scratch.rows("out/populations/own/choices.csv")[0]["price"],
        "9"
    );
}

#[test]
fn inputs_past_a_limit_are_refused() {
    let scratch = asked("count = 3");
    let sound = scratch.read("study.toml");
    for (text, cause) in [
        (
            format!("{sound}#{}", "x".repeat(2 << 20)),
            "past the limit of 1 MB",
        ),
        (format!("deep = {}", "[".repeat(50_000)), "study.toml:1:"),
        (
            sound
                .replace(
                    "\"small\"",
                    &(0..60)
                        .map(|level| format!("'{level}',"))
                        .collect::<String>(),
                )
                .replace(",,", ","),
            "from 2 to 50",
        ),
    ] {
        scratch.write("study.toml", text);
        scratch.run("check study.toml").fails(2, &[cause]);
    }
    scratch.write("study.toml", sound);
    for template in [
        "{% for a in range(9999) %}{% for b in range(9999) %}x{% endfor %}{% endfor %}",
        "{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}",
        "{{ 'x' * 5000000 }}",
    ] {
        scratch.write("prompts/task.jinja", template);
        scratch.run("check study.toml").fails(2, &["task.jinja"]);
    }
}

#[test]
#[ignore = "needs GROUNDSWELL_DATA"]
fn real_surveys_work_as_they_are_with_weights_and_codes() {
    let folder = real_data().join("data/personas");
    let (gss, acs, codes) = (
        folder.join("gss2016.csv"),
        folder.join("acs2019_adults.csv"),
        folder.join("acs2019_codes.csv"),
    );
    for (table, keys, phrase, weight, (column, value)) in [
        (
            &gss,
            String::new(),
            "Your marital is Married.",
            "wtssall",
            ("marital", "Married"),
        ),
        (
            &acs,
            format!("codes = '{}'", codes.display()),
            " is Female.",
            "PWGTP",
            ("SEX", "2"),
        ),
    ] {
        let scratch = asked(&format!(
            "file = '{}'\nweight = '{weight}'\ncount = 3000\n{keys}",
            table.display()
        ));
        scratch.run("elicit study.toml").ok();
        let rows = scratch.rows(&table.to_string_lossy());
        let total = |only: bool| {
            rows.iter()
                .filter(|row| !only || row[column] == value)
                .map(|row| row[weight].parse::<f64>().unwrap())
                .sum::<f64>()
        };
        let segment = crate::support::files_under(&scratch.path("out/journal"))
            .into_iter()
            .find(|path| path.extension().is_some_and(|own| own == "jsonl"));
        let drawn = fs::read_to_string(segment.unwrap())
            .unwrap()
            .matches(phrase)
            .count() as f64
            / 3000.0;
        assert!(
            (drawn - total(true) / total(false)).abs() < 0.025,
            "{phrase}: {drawn}"
        );
    }
}
