//! Numbers as people write them: decimal commas, thousands marks, per cents and currency signs.

/// Which mark a file uses for decimals. It settles only what a cell leaves open, such as `1,234`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Notation {
    Point,
    Comma,
    /// No cell shows the mark; `1.234` is read the usual way and `1,234` is refused.
    Unseen,
    /// Cells disagree, or the separator hints at decimal commas that no cell shows.
    Doubtful,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum NumberFault {
    #[error("is not a number")]
    NotANumber,
    #[error("is ambiguous: its mark could stand for decimals or for thousands")]
    Ambiguous,
}

impl Notation {
    pub(super) fn detect<'a>(cells: impl Iterator<Item = &'a str>, separator: u8) -> Self {
        let (mut point, mut comma) = (false, false);
        for cell in cells.filter(|cell| cell.contains(['.', ','])) {
            let bare = Bare::of(cell);
            let (with_point, with_comma) = (bare.read('.', ','), bare.read(',', '.'));
            point |= with_point.is_some() && with_comma.is_none();
            comma |= with_comma.is_some() && with_point.is_none();
        }
        match (point, comma) {
            (true, false) => Self::Point,
            (false, true) => Self::Comma,
            (false, false) if separator != b';' => Self::Unseen,
            _ => Self::Doubtful,
        }
    }

    pub fn read(self, cell: &str) -> Result<f64, NumberFault> {
        if (matches!(self, Self::Point | Self::Unseen) || !cell.contains('.'))
            && let Ok(plain) = cell.parse::<f64>()
        {
            return if plain.is_finite() {
                Ok(plain)
            } else {
                Err(NumberFault::NotANumber)
            };
        }
        let bare = Bare::of(cell);
        match (bare.read('.', ','), bare.read(',', '.'), self) {
            (None, None, _) => Err(NumberFault::NotANumber),
            (Some(only), None, _) | (None, Some(only), _) => Ok(only),
            (Some(a), Some(b), _) if a == b => Ok(a),
            (Some(value), _, Self::Point) | (_, Some(value), Self::Comma) => Ok(value),
            (Some(value), _, Self::Unseen) if cell.contains('.') => Ok(value),
            _ => Err(NumberFault::Ambiguous),
        }
    }
}

/// A cell without its sign, currency and per cent mark.
struct Bare<'a> {
    digits: &'a str,
    negative: bool,
    percent: bool,
}

impl<'a> Bare<'a> {
    fn of(cell: &'a str) -> Self {
        let decoration = |c: char| c.is_whitespace() || "$€£¥".contains(c);
        let unsigned = cell.trim_matches(decoration);
        let digits = unsigned.strip_prefix(['-', '−', '+']).unwrap_or(unsigned);
        Self {
            digits: digits
                .strip_suffix('%')
                .unwrap_or(digits)
                .trim_matches(decoration),
            negative: unsigned.starts_with(['-', '−']),
            percent: digits.ends_with('%'),
        }
    }

    fn read(&self, decimal: char, thousands: char) -> Option<f64> {
        let (whole, fraction) = self.digits.split_once(decimal).unwrap_or((self.digits, ""));
        let groups: Vec<&str> = whole
            .split([thousands, ' ', '\u{a0}', '\u{202f}', '\'', '’'])
            .collect();
        let well_grouped = groups.len() == 1
            || ((1..=3).contains(&groups[0].len())
                && !groups[0].starts_with('0')
                && groups[1..].iter().all(|group| group.len() == 3));
        if !well_grouped
            || !self
                .digits
                .starts_with(|c: char| c.is_ascii_digit() || c == decimal)
        {
            return None;
        }
        // Shifting the exponent gives `7%` exactly the value of `0.07`; dividing might not.
        let exponent = if self.percent { "e-2" } else { "" };
        let point = if fraction.is_empty() { "" } else { "." };
        let value: f64 = format!("{}{point}{fraction}{exponent}", groups.concat())
            .parse()
            .ok()?;
        value
            .is_finite()
            .then_some(if self.negative { -value } else { value })
    }
}
