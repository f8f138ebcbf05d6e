//! Numbers as people write them: decimal commas, thousands marks, per cents and currency signs.

use super::Row;

const CURRENCY_SIGNS: [char; 4] = ['$', '€', '£', '¥'];
const MINUS_SIGNS: [char; 2] = ['-', '−'];
/// The spaces and apostrophes that separate thousands, whatever the decimal mark is.
const THOUSANDS_GAPS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

/// Which mark a file uses for decimals. It settles only what a cell leaves open, such as `1,234`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Notation {
    /// Decimals follow a point.
    Point,
    /// Decimals follow a comma.
    Comma,
    /// No cell shows the mark; `1.234` is read the usual way and `1,234` is refused.
    Unseen,
    /// Cells disagree, or the separator hints at decimal commas that no cell shows.
    Doubtful,
}

/// Why a cell cannot be read as a number. The message completes a sentence about the cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum NumberFault {
    #[error("is not a number")]
    NotANumber,
    #[error("is ambiguous: its mark could stand for decimals or for thousands")]
    Ambiguous,
}

impl Notation {
    /// Judges a file's notation from those cells of its `rows` that can be read in one way only.
    pub(super) fn detect(rows: &[Row], separator: Option<u8>) -> Self {
        let mut shows_point = false;
        let mut shows_comma = false;
        for cell in rows.iter().flat_map(Row::iter) {
            if !cell.contains(['.', ',']) {
                continue;
            }
            let numeral = Numeral::new(cell);
            match (numeral.with_decimal_point(), numeral.with_decimal_comma()) {
                (Some(_), None) => shows_point = true,
                (None, Some(_)) => shows_comma = true,
                _ => {}
            }
        }

        if shows_point && shows_comma {
            Self::Doubtful
        } else if shows_point {
            Self::Point
        } else if shows_comma {
            Self::Comma
        } else if separator == Some(b';') {
            Self::Doubtful
        } else {
            Self::Unseen
        }
    }

    /// Reads a cell as a finite number.
    pub fn read(self, cell: &str) -> Result<f64, NumberFault> {
        // Most cells are plain, and need no closer look unless a point might mark thousands.
        let trusts_points = matches!(self, Self::Point | Self::Unseen);
        if (trusts_points || !cell.contains('.'))
            && let Ok(plain) = cell.parse::<f64>()
        {
            if !plain.is_finite() {
                return Err(NumberFault::NotANumber);
            }
            return Ok(plain);
        }

        let numeral = Numeral::new(cell);
        let (with_point, with_comma) =
            match (numeral.with_decimal_point(), numeral.with_decimal_comma()) {
                (None, None) => return Err(NumberFault::NotANumber),
                (Some(only), None) | (None, Some(only)) => return Ok(only),
                (Some(with_point), Some(with_comma)) => (with_point, with_comma),
            };
        if with_point == with_comma {
            return Ok(with_point);
        }

        match self {
            Self::Point => Ok(with_point),
            Self::Comma => Ok(with_comma),
            Self::Unseen if cell.contains('.') => Ok(with_point),
            Self::Unseen | Self::Doubtful => Err(NumberFault::Ambiguous),
        }
    }
}

/// A cell, taken apart into its digits and what stands around them.
struct Numeral<'a> {
    /// The cell without its sign, currency and per cent mark.
    digits: &'a str,
    is_negative: bool,
    is_per_cent: bool,
}

impl<'a> Numeral<'a> {
    fn new(cell: &'a str) -> Self {
        let signed = cell.trim_matches(is_decoration);
        let unsigned = signed
            .strip_prefix(MINUS_SIGNS)
            .or(signed.strip_prefix('+'))
            .unwrap_or(signed);
        let digits = unsigned.strip_suffix('%').unwrap_or(unsigned);
        Self {
            digits: digits.trim_matches(is_decoration),
            is_negative: signed.starts_with(MINUS_SIGNS),
            is_per_cent: unsigned.ends_with('%'),
        }
    }

    fn with_decimal_point(&self) -> Option<f64> {
        self.value('.', ',')
    }

    fn with_decimal_comma(&self) -> Option<f64> {
        self.value(',', '.')
    }

    fn value(&self, decimal_mark: char, thousands_mark: char) -> Option<f64> {
        let first = self.digits.chars().next()?;
        if !first.is_ascii_digit() && first != decimal_mark {
            return None;
        }

        let (whole, fraction) = self
            .digits
            .split_once(decimal_mark)
            .unwrap_or((self.digits, ""));
        let groups: Vec<&str> = whole
            .split(|c| c == thousands_mark || THOUSANDS_GAPS.contains(&c))
            .collect();
        if groups.len() > 1 && !are_thousands(&groups) {
            return None;
        }

        let mut plain = groups.concat();
        if !fraction.is_empty() {
            plain.push('.');
            plain.push_str(fraction);
        }
        if self.is_per_cent {
            // Shifting the exponent gives `7%` exactly the value of `0.07`; dividing might not.
            plain.push_str("e-2");
        }

        let magnitude: f64 = plain.parse().ok()?;
        if !magnitude.is_finite() {
            return None;
        }
        Some(if self.is_negative {
            -magnitude
        } else {
            magnitude
        })
    }
}

fn is_decoration(c: char) -> bool {
    c.is_whitespace() || CURRENCY_SIGNS.contains(&c)
}

/// Whether groups of digits look like those of `12,345,678`.
fn are_thousands(groups: &[&str]) -> bool {
    let leading = groups[0];
    (1..=3).contains(&leading.len())
        && !leading.starts_with('0')
        && groups[1..].iter().all(|group| group.len() == 3)
}
