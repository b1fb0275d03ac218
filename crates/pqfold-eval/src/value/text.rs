//! Text. M counts and orders UTF-16 code units; we store UTF-8, so that columns need no conversion.
//!
//! Cutting between the halves of a surrogate pair leaves units that UTF-8 cannot hold. Each is kept as one of the
//! last 2,048 private-use characters, and [`TextBuilder`] joins two halves again when they meet.

use std::borrow::Borrow;
use std::cmp::Ordering;
use std::fmt;

use arcstr::ArcStr;
use pqfold_grammar::surrogate::{lone_surrogate, string_from_utf16};

use crate::{Result, limits};

/// `Ord` is UTF-8's order, for maps. M's order is [`utf16_order`].
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Text(ArcStr);

impl Text {
    #[inline]
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn from_utf16(units: &[u16]) -> Self {
        string_from_utf16(units).into()
    }

    pub fn concat(left: &str, right: &str) -> Result<Self> {
        limits::check_bytes(left.len() + right.len())?;
        let mut builder = TextBuilder(String::with_capacity(left.len() + right.len()));
        builder.push(left)?;
        builder.push(right)?;
        Ok(builder.finish())
    }
}

pub fn utf16_units(text: &str) -> impl DoubleEndedIterator<Item = u16> + Clone + '_ {
    text.chars().flat_map(|character| {
        let mut units = [lone_surrogate(character).unwrap_or_default(), 0];
        let count = if units[0] == 0 { character.encode_utf16(&mut units).len() } else { 1 };
        units.into_iter().take(count)
    })
}

#[inline]
pub fn utf16_len(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { utf16_units(text).count() }
}

/// M's ordinal order. It differs from UTF-8's only where the first difference is in a character from U+E000 up.
#[inline]
pub fn utf16_order(left: &str, right: &str) -> Ordering {
    let high = |text: &str| text.bytes().any(|byte| byte >= 0xF0);
    if high(left) || high(right) { utf16_units(left).cmp(utf16_units(right)) } else { left.cmp(right) }
}

/// Joins pieces of text, within the limit on the size of one value.
#[derive(Default)]
pub struct TextBuilder(String);

impl TextBuilder {
    #[inline(always)]
    pub fn push(&mut self, mut piece: &str) -> Result<()> {
        limits::check_bytes(self.0.len() + piece.len())?;
        if piece.as_bytes().first() == Some(&0xF4)
            && let Some(low) = piece.chars().next().and_then(lone_surrogate)
            && let Some(high) = self.0.chars().next_back().and_then(lone_surrogate)
            && let Some(Ok(whole)) = char::decode_utf16([high, low]).next()
        {
            self.0.pop();
            self.0.push(whole);
            piece = &piece[4..];
        }
        self.0.push_str(piece);
        Ok(())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn into_string(self) -> String {
        self.0
    }

    pub fn finish(self) -> Text {
        self.0.into()
    }
}

impl std::ops::Deref for Text {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for Text {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl From<&str> for Text {
    #[inline]
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl From<String> for Text {
    #[inline]
    fn from(text: String) -> Self {
        Self(text.into())
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}
