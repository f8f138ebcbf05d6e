//! The many forms in which people save one and the same file.

use std::fs;
use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;

use crate::support::in_repository;

/// One way of saving a file, and the bytes that it gives.
pub struct Form {
    pub name: &'static str,
    pub bytes: Vec<u8>,
}

impl Form {
    /// A form that failures will call `name`.
    pub fn new(name: &'static str, bytes: impl Into<Vec<u8>>) -> Self {
        Self {
            name,
            bytes: bytes.into(),
        }
    }

    /// The workbook of this name among the fixtures.
    pub fn workbook(name: &str) -> Self {
        let path = in_repository(&format!("tests/fixtures/workbooks/{name}.xlsx"));
        Self::new("xlsx", fs::read(path).unwrap())
    }
}

/// The ways of saving any text.
pub fn text_forms(text: &str) -> Vec<Form> {
    let marked = format!("\u{feff}{text}");
    let windows_1252: Vec<u8> = text.chars().map(|letter| letter as u8).collect();
    let decomposed = text.replace('ë', "e\u{308}").replace('é', "e\u{301}");

    vec![
        Form::new("a byte-order mark", marked.as_str()),
        Form::new("UTF-16, little-endian", utf16(&marked, u16::to_le_bytes)),
        Form::new("UTF-16, big-endian", utf16(&marked, u16::to_be_bytes)),
        Form::new("Windows-1252", windows_1252),
        Form::new("accents apart from their letters", decomposed),
        Form::new("CRLF", text.replace('\n', "\r\n")),
        Form::new("CR", text.replace('\n', "\r")),
        Form::new("no last line end", text.trim_end()),
        Form::new("empty rows", text.replace('\n', "\n\n")),
    ]
}

/// The ways of saving a table that has no comma or quotation mark in a cell.
pub fn table_forms(table: &str) -> Vec<Form> {
    let continental = change_cells(table, ";", with_decimal_comma);
    let spaced = change_cells(table, ",", |cell| format!(" {cell} "));
    let quoted = change_cells(table, ",", |cell| format!("\"{cell}\""));

    let (header, body) = table.split_once('\n').unwrap();
    let capitals = format!("{}\n{body}", header.to_uppercase());
    let mut reversed = format!("{header}\n");
    for line in body.lines().rev() {
        reversed += &format!("{line}\n");
    }

    let mut forms = text_forms(table);
    forms.extend([
        Form::new("semicolons and decimal commas", continental),
        Form::new("tabs", table.replace(',', "\t")),
        Form::new("stray spaces", spaced),
        Form::new("quotation marks", quoted),
        Form::new("a header in capitals", capitals),
        Form::new("title rows", format!("Exported on Monday\n\n{table}")),
        Form::new("rows in reverse", reversed),
        Form::new("empty columns at the end", table.replace('\n', ",,\n")),
        Form::new("gzip", gzip(table)),
    ]);
    forms
}

fn utf16(text: &str, byte_order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(byte_order).collect()
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

/// The table with `change` made to every cell, and `delimiter` between the cells.
fn change_cells(table: &str, delimiter: &str, change: fn(&str) -> String) -> String {
    let mut changed = String::new();
    for line in table.lines() {
        let cells: Vec<String> = line.split(',').map(change).collect();
        changed += &cells.join(delimiter);
        changed.push('\n');
    }
    changed
}

fn with_decimal_comma(cell: &str) -> String {
    if cell.parse::<f64>().is_ok() {
        cell.replace('.', ",")
    } else {
        cell.to_owned()
    }
}
