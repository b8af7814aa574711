//! A table with a label on the left and figures on the right, at any width.

use super::line::{Line, Style};

const BAR_WIDTH: usize = 10;

pub struct Panel {
    /// The first is the title.
    headings: Vec<String>,
    rows: Vec<Row>,
    /// The row that must be in sight, and is marked.
    pub selected: Option<usize>,
}

pub struct Row {
    pub label: Line,
    pub figures: Vec<(Style, String)>,
    /// From 0 to 1. Drawn if the labels leave room.
    pub bar: Option<f64>,
}

impl Panel {
    pub fn new(headings: &[&str], rows: impl Iterator<Item = Row>) -> Panel {
        Panel { headings: headings.iter().map(ToString::to_string).collect(), rows: rows.collect(), selected: None }
    }

    /// With its heading.
    pub fn natural_height(&self) -> usize {
        1 + self.rows.len().max(1)
    }

    pub fn natural_width(&self) -> usize {
        self.label_width().max(self.headings[0].chars().count()) + self.figure_widths().iter().sum::<usize>()
    }

    /// Exactly `height` lines of exactly `width`.
    pub fn render(&self, width: usize, height: usize) -> Vec<Line> {
        let widths = self.figure_widths();
        let room = width.saturating_sub(widths.iter().sum());
        let line = |label: Line, figures: &mut dyn Iterator<Item = (Style, &String)>| {
            let figures = figures.zip(&widths);
            figures.fold(label.fit(room), |line, ((style, text), width)| line.and(style, format!("{text:>width$}")))
        };
        let title = Line::of(Style::Heading, &self.headings[0]);
        let mut lines = vec![line(title, &mut self.headings[1..].iter().map(|heading| (Style::Faint, heading)))];

        let first = self.selected.map_or(0, |selected| (selected + 2).saturating_sub(height));
        for (index, row) in self.rows.iter().enumerate().skip(first) {
            let mut label = match self.selected {
                Some(selected) => Line::of(Style::Heading, if selected == index { "> " } else { "  " }),
                None => Line::default(),
            };
            label = label.then(row.label.clone());
            if let Some(share) = row.bar.filter(|_| room > self.label_width() + BAR_WIDTH) {
                label = label.fit(room - BAR_WIDTH).and(Style::Accent, bar(share));
            }
            lines.push(line(label, &mut row.figures.iter().map(|(style, text)| (*style, text))));
        }
        lines.extend(self.rows.is_empty().then(|| Line::of(Style::Faint, "none")));
        lines.resize(height, Line::default());
        lines.into_iter().map(|line| line.fit(width)).collect()
    }

    fn label_width(&self) -> usize {
        self.rows.iter().map(|row| row.label.width()).max().unwrap_or(0) + self.selected.map_or(0, |_| 2)
    }

    /// Each with the gap before it.
    fn figure_widths(&self) -> Vec<usize> {
        let widest = |(column, heading): (usize, &String)| {
            let texts = self.rows.iter().map(|row| &row.figures[column].1).chain([heading]);
            2 + texts.map(|text| text.chars().count()).max().unwrap_or(0)
        };
        self.headings[1..].iter().enumerate().map(widest).collect()
    }
}

fn bar(share: f64) -> String {
    let eighths = (share.clamp(0.0, 1.0) * (8 * BAR_WIDTH) as f64).ceil() as usize;
    "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
}
