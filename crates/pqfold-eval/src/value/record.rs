//! Records, and the lists of names that the records of one shape share.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use smallvec::SmallVec;

use crate::limits::deep;
use crate::{Error, Lazy, Result, Text, Value};

/// The names of a record's fields or a table's columns, in order.
#[derive(Clone, Default)]
pub struct Names(Arc<NameList>);

#[derive(Default)]
struct NameList {
    list: Vec<Text>,
    positions: OnceLock<HashMap<Text, usize>>,
}

/// The [`Names`] of a record that Rust code builds, made once.
#[macro_export]
macro_rules! names {
    ($($name:literal),* $(,)?) => {{
        static NAMES: std::sync::LazyLock<$crate::Names> =
            std::sync::LazyLock::new(|| $crate::Names::new(vec![$($name.into()),*]));
        NAMES.clone()
    }};
}

/// A [`Record`] with fixed names: `record!["Year" => 2024, "Month" => month]`.
#[macro_export]
macro_rules! record {
    ($($name:literal => $value:expr),* $(,)?) => {
        $crate::Record::new($crate::names![$($name),*], vec![$($crate::Lazy::from($value)),*])
    };
}

impl Names {
    /// For names that are known to differ.
    pub fn new(list: Vec<Text>) -> Self {
        Self(Arc::new(NameList { list, positions: OnceLock::new() }))
    }

    /// For names that a script chose.
    pub fn distinct(list: Vec<Text>) -> Result<Self> {
        let names = Self::new(list);
        match names.repeated() {
            Some(name) => Err(Error::repeated_field(name)),
            None => Ok(names),
        }
    }

    pub fn repeated(&self) -> Option<&Text> {
        self.iter().enumerate().find(|&(at, name)| self.position(name) != Some(at)).map(|(_, name)| name)
    }

    #[inline(always)]
    pub fn position(&self, name: &str) -> Option<usize> {
        const SEARCHED: usize = 24;
        if self.len() <= SEARCHED {
            return self.iter().position(|candidate| is_same(candidate.as_bytes(), name.as_bytes()));
        }
        self.hashed_position(name)
    }

    #[inline(never)]
    fn hashed_position(&self, name: &str) -> Option<usize> {
        self.0.positions.get_or_init(|| self.iter().cloned().zip(0..self.len()).collect()).get(name).copied()
    }
}

/// For names, a loop is quicker than the call that `==` makes.
#[inline(always)]
fn is_same(left: &[u8], right: &[u8]) -> bool {
    left.len() == right.len() && left.iter().zip(right).all(|(left, right)| left == right)
}

impl std::ops::Deref for Names {
    type Target = [Text];

    #[inline]
    fn deref(&self) -> &[Text] {
        &self.0.list
    }
}

impl PartialEq for Names {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.0.list == other.0.list
    }
}

/// An M record. Its fields are lazy.
#[derive(Clone)]
pub struct Record(Arc<Fields>);

struct Fields {
    names: Names,
    cells: Cells,
}

/// A short record takes one allocation.
pub(crate) type Cells = SmallVec<[Lazy; 3]>;

impl Drop for Fields {
    #[inline]
    fn drop(&mut self) {
        if !self.cells.iter().all(|cell| cell.is_immediate() && cell.ready().is_some_and(Value::is_shallow)) {
            deep(|| self.cells.clear());
        }
    }
}

impl Record {
    /// There is a cell for each name.
    #[inline]
    pub fn new(names: Names, cells: Vec<Lazy>) -> Self {
        Self::of_cells(names, cells.into())
    }

    #[inline(always)]
    pub(crate) fn of_cells(names: Names, cells: Cells) -> Self {
        debug_assert_eq!(names.len(), cells.len());
        Self(Arc::new(Fields { names, cells }))
    }

    /// Fails if a name repeats.
    pub fn from_fields(fields: impl IntoIterator<Item = (Text, Lazy)>) -> Result<Self> {
        let (names, cells) = fields.into_iter().unzip();
        Ok(Self::new(Names::distinct(names)?, cells))
    }

    /// The names of the fields, in order.
    #[inline]
    pub fn names(&self) -> &Names {
        &self.0.names
    }

    /// The fields, unevaluated.
    #[inline]
    pub fn cells(&self) -> &[Lazy] {
        &self.0.cells
    }

    /// The number of fields.
    pub fn len(&self) -> usize {
        self.names().len()
    }

    /// Whether it has no field.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Each name, with its unevaluated field.
    pub fn iter(&self) -> impl Iterator<Item = (&Text, &Lazy)> {
        self.names().iter().zip(self.cells())
    }

    /// A field, unevaluated.
    #[inline]
    pub fn cell(&self, name: &str) -> Option<&Lazy> {
        self.names().position(name).map(|at| &self.cells()[at])
    }

    /// What `record[name]` gives.
    #[inline]
    pub fn field(&self, name: &str) -> Result<Value> {
        self.cell(name).map_or_else(|| Err(Error::missing_field(name, self.names())), Lazy::get)
    }

    /// A field of an options record: `None` if it is missing or null.
    pub fn option(&self, name: &str) -> Result<Option<Value>> {
        Ok(self.cell(name).map(Lazy::get).transpose()?.filter(|value| !value.is_null()))
    }

    /// What `self & other` gives.
    pub fn merged(&self, other: &Record) -> Record {
        let (mut added, mut cells) = (Vec::new(), self.cells().to_vec());
        for (name, cell) in other.iter() {
            match self.names().position(name) {
                Some(at) => cells[at] = cell.clone(),
                None => {
                    added.push(name.clone());
                    cells.push(cell.clone());
                }
            }
        }
        let names =
            if added.is_empty() { self.names().clone() } else { Names::new([self.names(), &added[..]].concat()) };
        Self::new(names, cells)
    }
}

impl Default for Record {
    fn default() -> Self {
        Self::new(Names::default(), Vec::new())
    }
}
