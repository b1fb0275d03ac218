//! Builds arrays of text. Arrow's own builder branches on each length, and checks again what is known to be UTF-8.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::{Array as _, StringViewArray};
use arrow_buffer::{Buffer, NullBuffer};
use bytes::Bytes;

/// Up to this length, a view holds the text itself.
pub const INLINE_BYTES: usize = 12;
/// With a text of the greatest size after it, an offset still fits in 31 bits.
const BLOCK_BYTES: usize = 1 << 29;

/// Text that arrays can point into.
#[derive(Clone, Default)]
pub struct SharedText(Arc<String>);

impl From<String> for SharedText {
    fn from(text: String) -> Self {
        Self(Arc::new(text))
    }
}

impl std::ops::Deref for SharedText {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        &self.0
    }
}

impl AsRef<[u8]> for SharedText {
    fn as_ref(&self) -> &[u8] {
        self.as_bytes()
    }
}

impl SharedText {
    /// An array of these parts, none of which is copied. It panics unless each could slice the text.
    #[inline]
    pub fn cut(&self, parts: impl Iterator<Item = Range<usize>>) -> StringViewArray {
        static KEPT_BITS: [u128; INLINE_BYTES + 1] = {
            let (mut masks, mut len) = ([0; INLINE_BYTES + 1], 0);
            while len <= INLINE_BYTES {
                masks[len] = ((1 << (8 * len)) - 1) << 32;
                len += 1;
            }
            masks
        };
        assert!(i32::try_from(self.len()).is_ok(), "the limit on a text's size keeps offsets in 31 bits");
        let (text, mut longest): (&str, usize) = (self, 0);
        let view = |range: Range<usize>| {
            let (start, part) = (range.start, &text[range]);
            longest = longest.max(part.len());
            // Reading past the part's end spares a branch on its length.
            let Some(&head) = text.as_bytes()[start..].first_chunk() else { return view(part.as_bytes(), 0, start) };
            let is_long = part.len() > INLINE_BYTES;
            let (kept, offset) = std::hint::select_unpredictable(is_long, (4, start), (part.len(), 0));
            part.len() as u128 | u128::from_le_bytes(head) << 32 & KEPT_BITS[kept] | (offset as u128) << 96
        };
        let views = parts.map(view).collect();
        let block = (longest > INLINE_BYTES).then(|| Bytes::from_owner(self.clone()).into());
        array(views, block.into_iter().collect(), None)
    }
}

#[derive(Default)]
pub(super) struct TextsBuilder {
    views: Vec<u128>,
    full: Vec<Buffer>,
    open: Vec<u8>,
}

impl TextsBuilder {
    pub fn reserve(&mut self, rows: usize) {
        self.views.reserve(rows);
    }

    #[inline]
    pub fn push(&mut self, text: &str) {
        let view = if text.len() > INLINE_BYTES { self.keep(text) } else { view(text.as_bytes(), 0, 0) };
        self.views.push(view);
    }

    #[inline]
    fn keep(&mut self, text: &str) -> u128 {
        if self.open.len() > BLOCK_BYTES {
            self.full.push(std::mem::take(&mut self.open).into());
        }
        let offset = self.open.len();
        self.open.extend_from_slice(text.as_bytes());
        view(text.as_bytes(), self.full.len(), offset)
    }

    pub fn push_empty(&mut self, rows: usize) {
        self.views.resize(self.views.len() + rows, 0);
    }

    /// Copies the long texts, so that whatever they were cut from can be freed.
    pub fn extend(&mut self, texts: &StringViewArray) {
        let first = self.views.len();
        self.views.extend_from_slice(texts.views());
        for (row, &view) in texts.views().iter().enumerate() {
            if view as u32 as usize > INLINE_BYTES {
                self.views[first + row] = if texts.is_valid(row) { self.keep(texts.value(row)) } else { 0 };
            }
        }
    }

    /// The bytes beside the views.
    pub fn long_bytes(&self) -> usize {
        self.open.len() + self.full.iter().map(Buffer::len).sum::<usize>()
    }

    pub fn finish(mut self, nulls: Option<NullBuffer>) -> StringViewArray {
        self.full.extend((!self.open.is_empty()).then(|| self.open.into()));
        array(self.views, self.full, nulls)
    }
}

#[inline(always)]
pub(super) fn view(text: &[u8], block: usize, offset: usize) -> u128 {
    let len = text.len();
    let word = |at: usize| u128::from(u32::from_le_bytes([text[at], text[at + 1], text[at + 2], text[at + 3]]));
    // The reads overlap, so that a few cover every length.
    let rest = match len {
        0 => 0,
        1..4 => [0, len / 2, len - 1].iter().fold(0, |rest, &at| rest | u128::from(u32::from(text[at]) << (8 * at))),
        4..=INLINE_BYTES => [0, len / 2 - 2, len - 4].iter().fold(0, |rest, &at| rest | word(at) << (8 * at)),
        _ => word(0) | (block as u128) << 32 | (offset as u128) << 64,
    };
    len as u128 | rest << 32
}

#[allow(unsafe_code)]
fn array(views: Vec<u128>, blocks: Vec<Buffer>, nulls: Option<NullBuffer>) -> StringViewArray {
    assert!(nulls.as_ref().is_none_or(|nulls| nulls.len() == views.len()));
    if cfg!(debug_assertions) {
        return StringViewArray::new(views.into(), blocks, nulls);
    }
    // SAFETY: this module makes each view of a whole `str`, which it either holds, padded with zeros, or points to
    // in one of `blocks`.
    unsafe { StringViewArray::new_unchecked(views.into(), blocks, nulls) }
}
