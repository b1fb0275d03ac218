//! XML as a parser's events. Between two tags, a reader can take what it recognises straight from the bytes.

use std::borrow::Cow;
use std::io::BufRead;

use pqfold_eval::Error;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, escape};

use crate::excel::package::unescaped;

pub enum Fault {
    Malformed(String),
    Other(Error),
}

pub fn malformed(why: impl ToString) -> Fault {
    Fault::Malformed(why.to_string())
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

pub struct Markup<'x> {
    reader: Reader<&'x mut dyn BufRead>,
    event: Vec<u8>,
    /// Whether the last tag also closed its element.
    owes_end: bool,
}

pub enum Tag<'t> {
    Start(BytesStart<'t>),
    /// Of the element with this local name. One that closes itself has none.
    End(&'t [u8]),
}

impl<'x> Markup<'x> {
    pub fn new(xml: &'x mut dyn BufRead) -> Self {
        let mut reader = Reader::from_reader(xml);
        // The parser does not see every tag.
        (reader.config_mut().check_end_names, reader.config_mut().allow_unmatched_ends) = (false, true);
        Self { reader, event: Vec::new(), owes_end: false }
    }

    /// Lets `take` cut whole tags, and what is between them, off the bytes that come next.
    #[inline]
    pub fn bypass<T>(&mut self, take: impl FnOnce(&mut &[u8]) -> Result<T, Fault>) -> Result<T, Fault> {
        let xml = self.reader.get_mut();
        let mut rest = xml.fill_buf().map_err(malformed)?;
        let (before, taken) = (rest.len(), take(&mut rest));
        let length = before - rest.len();
        xml.consume(length);
        self.owes_end &= length == 0;
        taken
    }

    /// Gives `read` the next tag.
    pub fn tag<T>(&mut self, read: impl FnOnce(Tag) -> Result<T, Fault>) -> Result<T, Fault> {
        loop {
            self.event.clear();
            let event = self.reader.read_event_into(&mut self.event).map_err(malformed)?;
            self.owes_end = matches!(event, Event::Empty(_));
            match event {
                Event::Start(tag) | Event::Empty(tag) => return read(Tag::Start(tag)),
                Event::End(tag) => return read(Tag::End(tag.local_name().as_ref())),
                Event::Eof => return Err(malformed("it ends too soon")),
                _ => {}
            }
        }
    }

    /// Whether the element that has just started has ended too.
    pub fn is_empty(&self) -> bool {
        self.owes_end
    }

    /// The text of the element that has just started, which has no children.
    pub fn text(&mut self) -> Result<String, Fault> {
        let mut text = String::new();
        while !self.owes_end {
            self.event.clear();
            match self.reader.read_event_into(&mut self.event).map_err(malformed)? {
                Event::Text(part) => text += &part.xml10_content().map_err(malformed)?,
                Event::CData(part) => text += &part.xml10_content().map_err(malformed)?,
                Event::GeneralRef(name) => {
                    text += &escape::unescape(&format!("&{};", name.decode().map_err(malformed)?)).map_err(malformed)?
                }
                Event::End(_) => break,
                Event::Eof => return Err(malformed("it ends too soon")),
                _ => {}
            }
        }
        Ok(text)
    }

    /// The text of the `si` or `is` that has just started, without its formatting and its phonetic guides.
    pub fn rich_text(&mut self) -> Result<String, Fault> {
        enum Met {
            Run { keeps_spaces: bool },
            Guide(bool),
            End,
            Other,
        }
        let (mut text, mut is_guide, mut has_ended) = (String::new(), false, self.is_empty());
        while !has_ended {
            let met = self.tag(|tag| {
                Ok(match tag {
                    Tag::Start(tag) if tag.local_name().as_ref() == b"t" => {
                        Met::Run { keeps_spaces: attribute(&tag, "xml:space")?.as_deref() == Some("preserve") }
                    }
                    Tag::Start(tag) if tag.local_name().as_ref() == b"rPh" => Met::Guide(true),
                    Tag::End(b"rPh") => Met::Guide(false),
                    Tag::End(b"si" | b"is") => Met::End,
                    _ => Met::Other,
                })
            })?;
            match met {
                Met::Run { keeps_spaces } if !is_guide => text += &run(&self.text()?, keeps_spaces),
                Met::Guide(starts) => is_guide = starts && !self.is_empty(),
                other => has_ended = matches!(other, Met::End),
            }
        }
        Ok(text)
    }
}

pub fn attribute(tag: &BytesStart, name: &str) -> Result<Option<String>, Fault> {
    let found = tag.try_get_attribute(name).map_err(malformed)?;
    Ok(found.map(|found| String::from_utf8_lossy(&found.value).into_owned()))
}

#[inline]
fn run(text: &str, keeps_spaces: bool) -> Cow<'_, str> {
    unescaped(if keeps_spaces { text } else { text.trim_ascii() })
}

/// The bytes up to the next tag, if a parser would leave them as they are.
#[inline(always)]
pub fn plain_bytes(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let end = bytes.iter().position(|byte| matches!(byte, b'<' | b'&' | b'\r'))?;
    (bytes[end] == b'<').then(|| bytes.split_at(end))
}

/// A lone `t` element of plain bytes, and what follows it.
#[inline]
pub fn plain_run(bytes: &[u8]) -> Option<(Cow<'_, str>, &[u8])> {
    let spaced = bytes.strip_prefix(br#"<t xml:space="preserve">"#);
    let (text, rest) = plain_bytes(spaced.or_else(|| bytes.strip_prefix(b"<t>"))?)?;
    Some((run(str::from_utf8(text).ok()?, spaced.is_some()), rest.strip_prefix(b"</t>")?))
}
