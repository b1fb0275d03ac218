//! Where something stands in a user's files.

use std::sync::Arc;

use crate::{Span, Text};

/// The text of one document.
#[derive(Debug)]
pub struct Script {
    name: String,
    text: String,
    /// In order.
    parts: Vec<Part>,
}

/// A query in text that was taken out of another file, where the text's own line numbers would mean nothing.
#[derive(Debug)]
pub struct Part {
    /// In bytes. The part ends where the next one starts.
    pub start: usize,
    pub query: Text,
    /// The line of the file on which it starts. Without one, its lines count from 1, as in Power Query's editor.
    pub line: Option<usize>,
}

impl Script {
    /// `name` is what diagnostics show, usually a path.
    pub fn new(name: impl AsRef<str>, text: String) -> Arc<Self> {
        Self::in_parts(name, text, Vec::new())
    }

    pub fn in_parts(name: impl AsRef<str>, text: String, parts: Vec<Part>) -> Arc<Self> {
        Arc::new(Self { name: name.as_ref().into(), text, parts })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    fn part_at(&self, offset: usize) -> Option<&Part> {
        self.parts[..self.parts.partition_point(|part| part.start <= offset)].last()
    }

    /// The name to show for a position, the offset from which its lines count, and the first one's number.
    pub(crate) fn frame_at(&self, offset: usize) -> (String, usize, usize) {
        match self.part_at(offset) {
            Some(Part { start, query, line: None }) => (format!("{}!{query}", self.name), *start, 1),
            Some(Part { start, line: Some(line), .. }) => (self.name.clone(), *start, *line),
            None => (self.name.clone(), 0, 1),
        }
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Site {
    pub script: Arc<Script>,
    pub query: Option<Text>,
    pub step: Option<Text>,
}

/// A span of a script, with the query and the step that hold it.
#[derive(Debug, Clone)]
pub struct Place {
    pub(crate) site: Arc<Site>,
    /// In bytes of the script's text.
    pub span: Span,
}

impl Place {
    /// A place in no known query.
    pub fn new(script: &Arc<Script>, span: Span) -> Self {
        Self { site: Arc::new(Site { script: script.clone(), query: None, step: None }), span }
    }

    /// The file, or the text.
    pub fn script(&self) -> &Arc<Script> {
        &self.site.script
    }

    /// The name of the query that holds it.
    pub fn query(&self) -> Option<&Text> {
        self.site.query.as_ref().or_else(|| Some(&self.script().part_at(self.span.start)?.query))
    }

    /// The name of the step that holds it.
    pub fn step(&self) -> Option<&Text> {
        self.site.step.as_ref()
    }

    /// The line on which the span starts, counted from 1.
    pub fn line(&self) -> usize {
        let (_, start, first) = self.script().frame_at(self.span.start);
        first + self.script().text()[start..self.span.start].bytes().filter(|&byte| byte == b'\n').count()
    }

    /// What [`Place::line`] counts the lines of: a file, or `file!query`.
    pub fn document(&self) -> String {
        self.script().frame_at(self.span.start).0
    }

    /// The character of that line at which it starts, counted from 1.
    pub fn column(&self) -> usize {
        1 + self.script().text()[..self.span.start].chars().rev().take_while(|&character| character != '\n').count()
    }

    /// The source that it spans.
    pub fn text(&self) -> &str {
        &self.script().text()[self.span.start..self.span.end]
    }
}
