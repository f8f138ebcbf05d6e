use proptest::prelude::*;

use super::number::NumberFault;
use super::*;

fn read(bytes: impl AsRef<[u8]>) -> Result<Table> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("t.csv");
    std::fs::write(&path, bytes).unwrap();
    Table::read(&path, &["id", "share"])
}

fn contents(table: &Table) -> Vec<(String, f64)> {
    let (id, share) = (
        table.header.require(&["id"]).unwrap(),
        table.header.require(&["share"]).unwrap(),
    );
    table
        .rows
        .iter()
        .map(|row| {
            (
                row.get(id).to_owned(),
                table.header.number(row, share).unwrap(),
            )
        })
        .collect()
}

#[test]
fn ordinary_variants_read_like_the_clean_file() {
    let expected = vec![("007".to_owned(), 0.45), ("Zoë".to_owned(), 0.07)];
    let utf16: Vec<u8> = "\u{feff}id\tshare\r\n007\t0.45\r\nZoë\t0.07"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let variants: [&[u8]; 9] = [
        "id,share\n007,0.45\nZoë,0.07\n".as_bytes(),
        "\u{feff}id;share\r\n007;0,45\r\nZoë;0,07\r\n".as_bytes(),
        b"id,share\r007,45%\rZo\xeb,7 %\r",
        &utf16,
        "Survey, wave 2\n\n ID , Share ,,\n,,,\n007, \"0,45\",,\n\nZoë ,.07,,\n".as_bytes(),
        "sep=;\nid;share\n007;0.45\nZoë;7e-2\n".as_bytes(),
        "# exported, by hand\nshare,id\n0.45,007\n0.07,\"Zoë\"\n".as_bytes(),
        "\"\",\"id\",\"share\"\n1,007,0.45\n2,Zoë,0.07\n".as_bytes(),
        "id|share\n007|0.45\nZoë|0.07".as_bytes(),
    ];
    for bytes in variants {
        assert_eq!(
            contents(&read(bytes).unwrap()),
            expected,
            "{}",
            String::from_utf8_lossy(bytes)
        );
    }
}

#[test]
fn malformed_tables_name_the_line() {
    for (text, message) in [
        (
            "id,share\n1,2\n3,4,5\n6,7\n",
            "t.csv:3: this row has 3 cells",
        ),
        ("id,share\n1,2\n3\n6,7\n", "t.csv:3: this row has 1 cells"),
        ("id,share\n1,2\n\"3,4\n5,6\n", "t.csv:3: a quote opens"),
        ("id,share,ID\n1,2,3\n", "t.csv:1: two columns are named"),
        (
            "id,share\n1,2\nid,share\n3,4\n",
            "t.csv:3: the header stands here",
        ),
        ("id,share\n", "no rows"),
        ("", "holds no table"),
    ] {
        let error = read(text).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn a_thousands_mark_is_settled_by_the_rest_of_the_file_or_refused() {
    let first = |text: &str| {
        read(text)
            .map(|table| table.header.notation.read(table.rows[0].get(1)))
            .unwrap()
    };
    assert_eq!(
        first("id,share\na,\"1,234\"\nb,2\n"),
        Err(NumberFault::Ambiguous)
    );
    assert_eq!(
        first("id;share\na;1.234\nb;2\n"),
        Err(NumberFault::Ambiguous)
    );
    assert_eq!(first("id,share\na,\"1,234\"\nb,2.5\n"), Ok(1234.0));
    assert_eq!(first("id;share\na;1,234\nb;2,5\n"), Ok(1.234));
    assert_eq!(first("id;share\na;1.234\nb;2,5\n"), Ok(1234.0));
    assert_eq!(first("id,share\na,1.234\nb,2\n"), Ok(1.234));
    assert_eq!(first("id,share\na,inf\n"), Err(NumberFault::NotANumber));
}

#[test]
fn ids_sort_as_people_expect() {
    let mut ids = ["p10", "10", "p2", "2", "02"];
    ids.sort_by(|a, b| natural_order(a, b));
    assert_eq!(ids, ["02", "2", "10", "p2", "p10"]);
}

proptest! {
    #![proptest_config(crate::testing::seeded(200))]

    #[test]
    fn written_text_reads_back_and_starts_no_formula(text in "[=+@'a-c\",;\n-]{0,8}[a-z]") {
        prop_assume!(text.trim() == text);
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("t.csv");
        let mut file = CsvFile::create(&path, ["id", "share"]).unwrap();
        file.cell(&text).cell(-0.5).end_row().unwrap();
        file.finish().unwrap();
        prop_assert_eq!(contents(&Table::read(&path, &["id", "share"]).unwrap()), vec![(text, -0.5)]);
        let record = csv::Reader::from_path(&path).unwrap().records().next().unwrap().unwrap();
        prop_assert!(!record[0].starts_with(['=', '+', '-', '@']));
    }

    #[test]
    fn any_bytes_give_a_table_or_an_error_that_names_the_file(bytes in "[a-b0-9,;\t\"\r\n .é#\\x00]{0,60}") {
        match read(bytes) {
            Ok(table) => prop_assert!(table.rows.iter().all(|row| row.width() <= table.header.names.len())),
            Err(error) => prop_assert!(error.to_string().contains("t.csv")),
        }
    }

    #[test]
    fn numbers_read_the_same_with_either_mark(value in -1e9f64..1e9) {
        prop_assert_eq!(Notation::Point.read(&value.to_string()), Ok(value));
        prop_assert_eq!(Notation::Comma.read(&value.to_string().replace('.', ",")), Ok(value));
    }
}
