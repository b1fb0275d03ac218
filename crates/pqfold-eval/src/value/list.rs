//! Lists. Ranges and generated lists stream, and `&` builds a balanced tree, so appending in a loop stays cheap.

use std::sync::{Arc, OnceLock, Weak};

use super::finder::{self, Finder};
use super::stream::Stream;
use super::totals::Totals;
use crate::limits::{self, Deep, Guarded};
use crate::table::Step;
use crate::{Error, Lazy, Result, Table, Value, watch};

/// An error here ends the list. An error inside an item belongs to that item alone.
pub type Items = Box<dyn Iterator<Item = Result<Lazy>> + Send>;

/// An M list. Its items are lazy, and may be produced as they are read.
#[derive(Clone)]
pub struct List(Arc<Shared>);

struct Shared {
    content: Deep<Content>,
    /// For a list that is searched or summed again and again.
    aids: OnceLock<Box<(Finder, Totals)>>,
}

/// Recognises a list when it comes again, without keeping its items alive.
pub struct ListId(Weak<Shared>);

enum Content {
    Items(Vec<Lazy>),
    Indexed {
        len: usize,
        item: Box<dyn Fn(usize) -> Lazy + Send + Sync>,
    },
    /// Whole numbers from `first`.
    Range {
        first: i64,
        len: usize,
    },
    Joined {
        left: List,
        right: List,
        height: u8,
        len: Option<usize>,
    },
    Window {
        whole: List,
        skip: usize,
        take: usize,
    },
    Stream(Arc<Stream>),
    Column(Table, Arc<Stream>),
}

impl List {
    fn of(content: Content) -> Self {
        Self(Arc::new(Shared { content: Deep::new(content), aids: OnceLock::new() }))
    }

    /// Items in memory.
    pub fn new(items: Vec<Lazy>) -> Self {
        Self::of(Content::Items(items))
    }

    /// A list whose items are computed from their positions each time, and take no memory.
    pub fn indexed(len: usize, item: impl Fn(usize) -> Lazy + Send + Sync + 'static) -> Self {
        Self::of(Content::Indexed { len, item: Box::new(item) })
    }

    pub(crate) fn range(first: i64, len: usize) -> Self {
        Self::of(Content::Range { first, len })
    }

    /// A list that `start` produces on demand. It is called again only for a second pass over a long list.
    pub fn stream<I>(start: impl Fn() -> Result<I> + Send + Sync + 'static) -> Self
    where
        I: Iterator<Item = Result<Lazy>> + Send + 'static,
    {
        Self::of(Content::Stream(Stream::new(move || Ok(Box::new(start()?)))))
    }

    /// As [`List::stream`], for a list whose length is known.
    pub fn stream_of(len: Option<usize>, start: impl Fn() -> Result<Items> + Send + Sync + 'static) -> Self {
        let stream = Stream::new(start);
        stream.set_len(len);
        Self::of(Content::Stream(stream))
    }

    /// Up to `take` items from position `skip`. It copies nothing, and windows of windows do not pile up.
    pub fn window(&self, skip: usize, take: usize) -> Self {
        let len = self.known_len().unwrap_or(usize::MAX);
        let take = take.min(len.saturating_sub(skip));
        match &*self.0.content {
            _ if take == 0 => Self::default(),
            _ if take == len => self.clone(),
            Content::Window { whole, skip: before, take: most } => {
                whole.window(before.saturating_add(skip), take.min(most.saturating_sub(skip)))
            }
            Content::Joined { left, right, .. } if let Some(middle) = left.known_len() => {
                let rest = right.window(skip.saturating_sub(middle), take.saturating_sub(middle.saturating_sub(skip)));
                match (skip >= middle, rest.known_len() == Some(0)) {
                    (true, _) => rest,
                    (_, true) => left.window(skip, take),
                    _ => Self::join(&left.window(skip, take), &rest),
                }
            }
            _ => Self::of(Content::Window { whole: self.clone(), skip, take }),
        }
    }

    /// The cells of a table of one column.
    pub fn column(table: Table) -> Self {
        let source = table.clone();
        let stream = Stream::new(move || source.cells());
        if let Step::Scan(source) = table.step() {
            stream.set_len(source.rows_in_memory());
        }
        Self::of(Content::Column(table, stream))
    }

    /// The table of one column that this list was taken from, so that work on it can join that table's plan.
    pub fn as_column(&self) -> Option<&Table> {
        match &*self.0.content {
            Content::Column(table, _) => Some(table),
            _ => None,
        }
    }

    /// For [`List::has_id`].
    pub fn id(&self) -> ListId {
        ListId(Arc::downgrade(&self.0))
    }

    /// Whether this is the very list that gave `id`.
    pub fn has_id(&self, id: &ListId) -> bool {
        Arc::as_ptr(&self.0) == id.0.as_ptr()
    }

    /// The items, if they are already in one piece.
    #[inline]
    pub fn as_slice(&self) -> Option<&[Lazy]> {
        match &*self.0.content {
            Content::Items(items) => Some(items),
            Content::Window { whole, skip, take } => whole.as_slice()?.get(*skip..skip + take),
            _ => None,
        }
    }

    /// The length, if it is known without enumerating.
    pub fn known_len(&self) -> Option<usize> {
        match &*self.0.content {
            Content::Items(items) => Some(items.len()),
            Content::Indexed { len, .. } | Content::Range { len, .. } => Some(*len),
            Content::Joined { len, .. } => *len,
            Content::Window { whole, skip, take } => Some(whole.known_len()?.saturating_sub(*skip).min(*take)),
            Content::Stream(stream) | Content::Column(_, stream) => stream.known_len(),
        }
    }

    /// The length. No item is evaluated.
    pub fn count(&self) -> Result<usize> {
        match (self.known_len(), &*self.0.content) {
            (Some(len), _) => Ok(len),
            (None, Content::Joined { left, right, .. }) => Ok(left.count()?.saturating_add(right.count()?)),
            (None, Content::Stream(stream) | Content::Column(_, stream)) => stream.count(),
            (None, _) => self.items().try_fold(0, |len, item| item.map(|_| len + 1)),
        }
    }

    /// The item at a position, counted from 0.
    pub fn get(&self, index: usize) -> Result<Option<Lazy>> {
        match &*self.0.content {
            Content::Items(items) => Ok(items.get(index).cloned()),
            Content::Indexed { len, item } => limits::guard(|| Ok((index < *len).then(|| item(index)))),
            Content::Range { first, len } => {
                watch::check().map(|()| (index < *len).then(|| (first + index as i64).into()))
            }
            Content::Joined { left, right, .. } => match left.get(index)? {
                None => right.get(index - left.count()?),
                found => Ok(found),
            },
            Content::Window { take, .. } if index >= *take => Ok(None),
            Content::Window { whole, skip, .. } => limits::guard(|| whole.get(skip.saturating_add(index))),
            Content::Stream(stream) | Content::Column(_, stream) => stream.get(index),
        }
    }

    /// The position of the first item that equals `value`. No later item is evaluated.
    pub fn position(&self, value: &Value) -> Result<Option<usize>> {
        match self.as_slice() {
            Some(items) if items.len() <= finder::SHORT => finder::scan(items.iter().map(Lazy::get), value),
            _ => self.0.aids.get_or_init(Box::default).0.position(self, value),
        }
    }

    /// `List.Sum` of this list, if it is the start of another and that one's running totals give it.
    pub(crate) fn running_total(&self) -> Option<Value> {
        let &Content::Window { ref whole, skip: 0, take } = &*self.0.content else { return None };
        (take > finder::SHORT).then(|| whole.running_totals(&[take]))?.map(|totals| totals[0].into())
    }

    /// For each count, `List.Sum` of that many first items. `None` unless those are all numbers or null, and until the
    /// list has been asked often enough to be worth remembering them.
    pub fn running_totals(&self, counts: &[usize]) -> Option<Vec<Option<f64>>> {
        self.0.aids.get_or_init(Box::default).1.of_first(self, counts)
    }

    /// The items, unevaluated.
    pub fn items(&self) -> Items {
        let list = self.clone();
        match &*self.0.content {
            Content::Items(items) => {
                Box::new((0..items.len()).filter_map(move |at| list.as_slice().map(|items| Ok(items[at].clone()))))
            }
            Content::Indexed { len, .. } => Box::new((0..*len).map_while(move |at| list.get(at).transpose())),
            &Content::Range { first, len } => {
                Box::new((0..len).map(move |at| watch::check().map(|()| (first + at as i64).into())))
            }
            Content::Window { whole, skip, take } if whole.is_read_by_position(*skip, *take) => {
                Box::new((0..*take).map_while(move |at| list.get(at).transpose()))
            }
            &Content::Window { ref whole, skip, take } => {
                let kept = whole.items().enumerate().filter(move |(at, item)| *at >= skip || item.is_err());
                Box::new(Guarded::new(kept.map(|(_, item)| item).take(take)))
            }
            Content::Joined { .. } => Box::new(Guarded::new(list.leaves().flat_map(|leaf| leaf.items()))),
            Content::Stream(stream) | Content::Column(_, stream) => stream.items(),
        }
    }

    /// Reading a stream by position remembers it up to there, which suits short windows such as a moving average's.
    fn is_read_by_position(&self, skip: usize, take: usize) -> bool {
        matches!(*self.0.content, Content::Items(_) | Content::Indexed { .. } | Content::Range { .. })
            || skip < 1 << 22 && take < 1 << 16
    }

    fn leaves(self) -> impl Iterator<Item = List> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            loop {
                let list = pending.pop()?;
                match list.halves() {
                    Some((left, right)) => pending.extend([right.clone(), left.clone()]),
                    None => return Some(list),
                }
            }
        })
    }

    /// The items, each evaluated.
    pub fn values(&self) -> impl Iterator<Item = Result<Value>> + Send + use<> {
        self.items().map(|item| item?.into_value())
    }

    /// Holds all the items in memory, unevaluated.
    pub fn to_vec(&self) -> Result<Vec<Lazy>> {
        self.gather(Ok)
    }

    /// Holds all the items in memory, evaluated.
    pub fn to_values(&self) -> Result<Vec<Value>> {
        self.gather(Lazy::into_value)
    }

    fn gather<T>(&self, read: impl Fn(Lazy) -> Result<T>) -> Result<Vec<T>> {
        let expected = self.known_len().unwrap_or(0);
        limits::check_items(expected)?;
        let mut gathered = Vec::with_capacity(expected);
        for item in self.items() {
            limits::check_items(gathered.len() + 1)?;
            gathered.push(read(item?)?);
        }
        Ok(gathered)
    }

    /// What `self & other` gives.
    pub fn concat(&self, other: &List) -> Result<List> {
        const TALLEST: u8 = 80;
        let too_long = self.known_len().zip(other.known_len()).is_some_and(|(a, b)| a.saturating_add(b) > 1 << 53);
        if too_long || self.height().max(other.height()) >= TALLEST {
            return Err(Error::limit("A list has more than 2^53 items."));
        }
        Ok(Self::join(self, other))
    }

    /// The join of two AVL trees.
    fn join(left: &List, right: &List) -> List {
        const COPIED: usize = 32;
        if let (Some(first), Some(second)) = (left.as_slice(), right.as_slice())
            && first.len() + second.len() <= COPIED
        {
            return Self::new([first, second].concat());
        }
        match (left.halves(), right.halves()) {
            (Some((a, b)), _) if left.height() > right.height() + 1 => Self::balanced(a, &Self::join(b, right)),
            (_, Some((a, b))) if right.height() > left.height() + 1 => Self::balanced(&Self::join(left, a), b),
            _ => Self::node(left, right),
        }
    }

    fn balanced(left: &List, right: &List) -> List {
        let node = Self::node;
        match (left.halves(), right.halves()) {
            (Some((outer, inner)), _) if left.height() > right.height() + 1 => match inner.halves() {
                Some((a, b)) if inner.height() > outer.height() => node(&node(outer, a), &node(b, right)),
                _ => node(outer, &node(inner, right)),
            },
            (_, Some((inner, outer))) if right.height() > left.height() + 1 => match inner.halves() {
                Some((a, b)) if inner.height() > outer.height() => node(&node(left, a), &node(b, outer)),
                _ => node(&node(left, inner), outer),
            },
            _ => node(left, right),
        }
    }

    fn node(left: &List, right: &List) -> List {
        let len = left.known_len().zip(right.known_len()).map(|(left, right)| left + right);
        let height = 1 + left.height().max(right.height());
        Self::of(Content::Joined { left: left.clone(), right: right.clone(), height, len })
    }

    fn halves(&self) -> Option<(&List, &List)> {
        match &*self.0.content {
            Content::Joined { left, right, .. } => Some((left, right)),
            _ => None,
        }
    }

    fn height(&self) -> u8 {
        match &*self.0.content {
            Content::Joined { height, .. } => *height,
            _ => 0,
        }
    }
}

impl Default for List {
    fn default() -> Self {
        Self::new(Vec::new())
    }
}

impl<T: Into<Lazy>> FromIterator<T> for List {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::new(items.into_iter().map(Into::into).collect())
    }
}
