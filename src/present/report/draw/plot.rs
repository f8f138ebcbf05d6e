//! Two axes, with lines, bands, bars and dots between them.

use super::panel::{PANEL_WIDTH, TextAnchor};
use super::{Axis, Colour, FigurePanel, Point, Rectangle};

const HEIGHT: f64 = 250.0;

// The edges of the area between the axes.
const LEFT: f64 = 54.0;
const RIGHT: f64 = PANEL_WIDTH - 18.0;
const TOP: f64 = 32.0;
const BOTTOM: f64 = HEIGHT - 42.0;

const DOT_RADIUS: f64 = 2.8;
/// A bar is narrowed by this much, so that a gap parts it from its neighbours.
const BAR_GAP: f64 = 0.8;
const MIN_BAR_WIDTH: f64 = 0.2;

/// The extent of a band at one `x`.
pub(crate) struct BandPoint {
    pub x: f64,
    pub low: f64,
    pub high: f64,
}

/// A panel with two axes. Its methods take values on those axes.
pub(crate) struct Plot {
    panel: FigurePanel,
    x_axis: Axis,
    y_axis: Axis,
}

impl Plot {
    /// Draws the title, the grid and the axes.
    pub fn new(title: &str, x_axis: Axis, y_axis: Axis) -> Self {
        let mut panel = FigurePanel::new(title, HEIGHT);

        for tick in &y_axis.ticks {
            let y = y_axis.position(tick.value, BOTTOM, TOP);
            panel.line(Point::new(LEFT, y), Point::new(RIGHT, y), Colour::Grid);
            let beside = Point::new(LEFT - 6.0, y + 4.0);
            panel.text(beside, &tick.label, TextAnchor::End, Colour::Muted);
        }

        for tick in &x_axis.ticks {
            let x = x_axis.position(tick.value, LEFT, RIGHT);
            panel.line(
                Point::new(x, BOTTOM),
                Point::new(x, BOTTOM + 4.0),
                Colour::Muted,
            );
            let below = Point::new(x, BOTTOM + 17.0);
            panel.text(below, &tick.label, TextAnchor::Middle, Colour::Muted);
        }
        panel.line(
            Point::new(LEFT, BOTTOM),
            Point::new(RIGHT, BOTTOM),
            Colour::Muted,
        );

        panel.text(
            Point::new((LEFT + RIGHT) / 2.0, HEIGHT - 7.0),
            &x_axis.label,
            TextAnchor::Middle,
            Colour::Ink,
        );
        // The rotation turns the label's coordinates with it.
        panel.text_with(
            Point::new(-(TOP + BOTTOM) / 2.0, 11.0),
            &y_axis.label,
            TextAnchor::Middle,
            Colour::Ink,
            r#" transform="rotate(-90)""#,
        );

        Self {
            panel,
            x_axis,
            y_axis,
        }
    }

    /// Joins `points` with a solid line.
    pub fn line(&mut self, points: &[Point], colour: Colour) {
        self.line_with(points, colour, "");
    }

    /// Joins `points` with a dashed line.
    pub fn dashed_line(&mut self, points: &[Point], colour: Colour) {
        self.line_with(points, colour, r#" stroke-dasharray="5 4""#);
    }

    fn line_with(&mut self, points: &[Point], colour: Colour, attributes: &str) {
        let path = self.path(points);
        let paint = colour.stroke();
        // `h0` is a step of no length, which draws a dot where a line has only one point.
        self.panel.add_markup(&format!(
            "<path data-line=\"\" d=\"{path}h0\" {paint} stroke-width=\"2.2\" \
             stroke-linejoin=\"round\" stroke-linecap=\"round\"{attributes}/>"
        ));
    }

    /// Shades the area between the low and the high ends of `points`.
    pub fn band(&mut self, points: &[BandPoint], colour: Colour) {
        let mut outline = Vec::new();
        for point in points {
            outline.push(Point::new(point.x, point.high));
        }
        for point in points.iter().rev() {
            outline.push(Point::new(point.x, point.low));
        }

        let path = self.path(&outline);
        let paint = colour.fill();
        self.panel.add_markup(&format!(
            r#"<path data-band="" d="{path}" {paint} fill-opacity="0.14"/>"#
        ));
    }

    /// Draws a filled bar.
    pub fn bar(&mut self, bar: Rectangle, colour: Colour, opacity: f64) {
        let top_left = self.position(Point::new(bar.left, bar.top));
        let bottom_right = self.position(Point::new(bar.right, bar.bottom));
        let width = (bottom_right.x - top_left.x - BAR_GAP).max(MIN_BAR_WIDTH);
        let height = bottom_right.y - top_left.y;

        let corner = Point::new(top_left.x + BAR_GAP / 2.0, top_left.y);
        self.panel.rectangle(corner, width, height, colour, opacity);
    }

    /// Draws a filled dot.
    pub fn dot(&mut self, point: Point, colour: Colour, opacity: f64) {
        let centre = self.position(point);
        self.panel.dot(centre, DOT_RADIUS, colour, opacity);
    }

    /// Draws the outline of a dot.
    pub fn hollow_dot(&mut self, point: Point, colour: Colour) {
        let centre = self.position(point);
        self.panel.hollow_dot(centre, DOT_RADIUS, colour);
    }

    /// Writes `text` just above `point`.
    pub fn label_above(&mut self, point: Point, text: &str) {
        let Point { x, y } = self.position(point);
        let above = Point::new(x, y - 4.0);
        self.panel
            .text(above, text, TextAnchor::Middle, Colour::Ink);
    }

    /// Draws the dashed line on which two shares are equal.
    pub fn diagonal(&mut self) {
        let from = self.position(Point::new(0.0, 0.0));
        let to = self.position(Point::new(1.0, 1.0));
        self.panel
            .line_with(from, to, Colour::Muted, r#" stroke-dasharray="3 3""#);
    }

    /// Returns the finished panel.
    pub fn finish(self) -> FigurePanel {
        self.panel
    }

    /// Returns a panel that the page's script finds by `name`. The script redraws its lines and
    /// bands, in the order in which they were added.
    pub fn finish_for_script(mut self, name: &str) -> FigurePanel {
        let frame = format!(
            "{LEFT} {RIGHT} {BOTTOM} {TOP} {} {}",
            self.x_axis.high, self.y_axis.high
        );
        self.panel.add_script_data("plot", name);
        self.panel.add_script_data("frame", &frame);
        self.panel
    }

    /// Turns values on the axes into a position in the panel.
    fn position(&self, point: Point) -> Point {
        Point {
            x: self.x_axis.position(point.x, LEFT, RIGHT),
            y: self.y_axis.position(point.y, BOTTOM, TOP),
        }
    }

    /// Writes the SVG path through `points`.
    fn path(&self, points: &[Point]) -> String {
        let mut path = String::new();
        for &point in points {
            let command = if path.is_empty() { 'M' } else { 'L' };
            let Point { x, y } = self.position(point);
            path += &format!("{command}{x:.1} {y:.1}");
        }
        path
    }
}
