//! Days, written as in `2027-01-31` so that they sort as text.

use std::time::{Duration, SystemTime};

use toml::value::Datetime;

use crate::Result;
use crate::support::toml_file::TomlFile;

const SECONDS_PER_DAY: u64 = 86_400;
const MONTHS: [&str; 12] = [
    "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec",
];

/// The day that is this many days from now, in UTC.
pub(super) fn days_from_now(days: u64) -> String {
    day_of(SystemTime::now() + Duration::from_secs(days * SECONDS_PER_DAY))
}

pub(super) fn day_of(time: SystemTime) -> String {
    // This has fixed widths, as in "Sun, 09 Sep 2001 01:46:40 GMT".
    let date = httpdate::fmt_http_date(time);
    let month = MONTHS.iter().position(|&name| name == &date[8..11]);
    let month = month.unwrap_or(0) + 1;
    format!("{}-{month:02}-{}", &date[12..16], &date[5..7])
}

/// Fails at `key` unless `text` is a day.
pub(super) fn require(file: &TomlFile, key: &str, text: &str) -> Result<()> {
    let parsed = text.parse::<Datetime>();
    file.require(
        parsed.is_ok_and(|parsed| parsed.date.is_some() && parsed.time.is_none()),
        key,
        &format!("`{text}` is not a day"),
        "write it like \"2027-01-31\"",
    )
}
