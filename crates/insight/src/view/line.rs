//! A line of styled text. Whatever goes in stays text: only [`Line::render`] writes control characters.

use std::fmt::Display;

use doorstep_server::logging::Printable;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Plain,
    Faint,
    Strong,
    Heading,
    Accent,
    Good,
    Warning,
    Bad,
}

impl Style {
    /// Its parameters of Select Graphic Rendition, in ECMA-48.
    fn code(self) -> Option<&'static str> {
        Some(match self {
            Style::Plain => return None,
            Style::Faint => "2",
            Style::Strong => "1",
            Style::Heading => "1;36",
            Style::Accent => "36",
            Style::Good => "32",
            Style::Warning => "33",
            Style::Bad => "31",
        })
    }
}

#[derive(Clone, Debug, Default)]
pub struct Line(Vec<(Style, String)>);

impl Line {
    pub fn of(style: Style, text: impl Display) -> Line {
        Line::default().and(style, text)
    }

    pub fn and(mut self, style: Style, text: impl Display) -> Line {
        self.0.push((style, Printable(text).to_string()));
        self
    }

    pub fn then(mut self, other: Line) -> Line {
        self.0.extend(other.0);
        self
    }

    pub fn width(&self) -> usize {
        self.0.iter().map(|(_, text)| text.chars().count()).sum()
    }

    /// Pads it, or cuts it with an ellipsis.
    pub fn fit(mut self, width: usize) -> Line {
        if let Some(missing) = width.checked_sub(self.width()) {
            return self.and(Style::Plain, " ".repeat(missing));
        }
        let mut room = width.saturating_sub(1);
        for (_, text) in &mut self.0 {
            *text = text.chars().take(room).collect();
            room -= text.chars().count();
        }
        self.and(Style::Faint, "…".repeat(width.min(1)))
    }

    pub fn render(&self, colour: bool) -> String {
        let piece = |(style, text): &(Style, String)| match style.code().filter(|_| colour && !text.is_empty()) {
            Some(code) => format!("\x1b[{code}m{text}\x1b[m"),
            None => text.clone(),
        };
        self.0.iter().map(piece).collect::<String>().trim_end().to_owned()
    }
}
