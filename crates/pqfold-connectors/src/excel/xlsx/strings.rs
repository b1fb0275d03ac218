//! The texts that cells refer to by number.

use std::borrow::Cow;

use super::markup::{Fault, Markup, Tag, plain_run};

#[derive(Default)]
pub struct Strings {
    all: String,
    ends: Vec<usize>,
}

impl Strings {
    pub fn read(mut markup: Markup) -> Result<Self, Fault> {
        let mut strings = Self::default();
        loop {
            let met = markup.tag(|tag| {
                Ok(match tag {
                    Tag::Start(tag) => Some((tag.local_name().as_ref() == b"si", tag.local_name().as_ref() == b"sst")),
                    Tag::End(name) => (name != b"sst").then_some((false, false)),
                })
            })?;
            match met {
                Some((true, _)) => strings.push(&markup.rich_text()?),
                Some((_, is_list)) if !(is_list && markup.is_empty()) => {}
                _ => return Ok(strings),
            }
            markup.bypass(|bytes| {
                while let Some((text, rest)) = plain_string(bytes) {
                    strings.push(&text);
                    *bytes = rest;
                }
                Ok(())
            })?;
        }
    }

    fn push(&mut self, text: &str) {
        self.all.push_str(text);
        self.ends.push(self.all.len());
    }

    #[inline]
    pub fn get(&self, number: usize) -> Option<&str> {
        let end = *self.ends.get(number)?;
        Some(&self.all[number.checked_sub(1).map_or(0, |before| self.ends[before])..end])
    }
}

fn plain_string(bytes: &[u8]) -> Option<(Cow<'_, str>, &[u8])> {
    let (text, rest) = plain_run(bytes.strip_prefix(b"<si>")?)?;
    Some((text, rest.strip_prefix(b"</si>")?))
}
