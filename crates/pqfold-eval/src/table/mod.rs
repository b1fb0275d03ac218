//! A table is a lazy plan: a step, and the tables that it reads.

mod build;
mod derive;
mod explain;
mod expr;
mod extreme;
mod group;
mod join;
mod lookups;
mod memory;
mod navigation;
mod optimize;
mod prefix;
mod probe;
mod read;
mod rows;
mod schema;
mod share;
mod source;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

pub use derive::{Derive, OnColumns};
pub use explain::{Explanation, Runs, StepReport};
pub use expr::{Apply, Facts, RowExpr, RowOp, RowScope};
pub use group::{Aggregate, GroupRows};
pub use join::{Join, JoinKind};
pub use navigation::{Navigation, OtherSide};
pub use probe::Applied;
pub use schema::{Field, Schema};
pub use share::Replay;
pub use source::{Description, Fold, Source, Statement, Wanted};

use crate::limits::{Deep, deep};
use crate::{Context, Error, Lazy, Names, Place, Result};

/// One cell per column.
pub type Row = Vec<Lazy>;
/// An error here ends the table. An error in a cell belongs to that cell alone.
pub type Rows = Box<dyn Iterator<Item = Result<Row>> + Send>;

/// An M table. It is a lazy plan, which runs whenever its rows are read.
#[derive(Clone)]
pub struct Table(Arc<Deep<Plan>>);

struct Plan {
    step: Step,
    inputs: Vec<Table>,
    schema: Schema,
    cx: Context,
    in_memory: bool,
    reach: Reach,
    /// Whether a source takes this step or any beneath it.
    folds_steps: bool,
    /// Whether this step or any beneath it groups rows.
    has_groups: bool,
    origin: OnceLock<Origin>,
    memo: OnceLock<Box<read::Memo>>,
    row_count: OnceLock<usize>,
    lookups: lookups::Lookups,
    ascending: prefix::Ascending,
}

/// The most that a source beneath a step could take of it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    Nothing,
    Filters,
    Steps,
}

/// Columns are named by position, so a rename costs nothing.
#[derive(Clone)]
pub enum Step {
    Literal(Arc<Vec<Row>>),
    Scan(Arc<dyn Source>),
    /// Rows made by Rust code from the inputs, which it reads as it likes.
    Derive(Derive),
    Filter(RowExpr),
    /// One expression per output column. Its cells are lazy, so an error stays in its cell.
    Project(Vec<RowExpr>),
    /// Adds a last column that counts from 0.
    Index,
    Slice {
        skip: usize,
        take: Option<usize>,
    },
    /// Stable.
    Sort(Vec<SortKey>),
    /// Keeps the first row of each key.
    Distinct(Vec<usize>),
    /// Gives the keys and then the aggregates, in order of first appearance. With no keys it gives one row.
    Group {
        keys: Vec<usize>,
        aggregates: Vec<Aggregate>,
    },
    Join(Join),
    /// The inputs, which have the same columns, one after another.
    Concat,
}

impl Step {
    fn stops_folding(&self) -> bool {
        matches!(self, Self::Slice { skip: 0, take: None })
    }

    /// The columns of a step that computes none.
    fn schema(&self, inputs: &[Table]) -> Schema {
        let first = inputs[0].schema();
        match self {
            Self::Index => inputs[0].with_index().schema().clone(),
            Self::Group { keys, aggregates } => group::schema(first, keys, aggregates),
            Self::Join(join) => join.schema(first, inputs[1].schema()),
            Self::Concat => {
                let facts =
                    |at: usize| inputs.iter().fold(first[at].facts, |all, input| all.or(input.schema()[at].facts));
                Schema::positional(
                    first.iter().zip(0..).map(|(field, at)| Field { facts: facts(at), ..field.clone() }).collect(),
                )
            }
            _ => first.clone(),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct SortKey {
    pub column: usize,
    pub descending: bool,
}

/// The call that made a step.
#[derive(Clone)]
pub struct Origin {
    pub function: &'static str,
    pub place: Place,
    /// Differs between two calls at one place.
    call: usize,
}

impl Table {
    fn new(cx: &Context, step: Step, inputs: Vec<Table>, schema: Schema) -> Self {
        let in_memory = match &step {
            Step::Scan(source) => source.rows_in_memory().is_some_and(|rows| rows <= memory::FEW_ROWS),
            _ => inputs.iter().all(Table::is_in_memory),
        };
        let beneath = inputs.iter().map(|input| input.0.reach).max().unwrap_or(Reach::Nothing);
        let reach = match &step {
            _ if !cx.fold || step.stops_folding() => Reach::Nothing,
            Step::Scan(source) if source.takes_steps() => Reach::Steps,
            Step::Scan(source) if source.takes_filters() => Reach::Filters,
            Step::Derive(Derive { is_row_wise: false, .. }) => Reach::Nothing,
            _ => beneath,
        };
        let folds_steps = reach == Reach::Steps || inputs.iter().any(|input| input.0.folds_steps);
        let has_groups = matches!(step, Step::Group { .. }) || inputs.iter().any(|input| input.0.has_groups);
        let (origin, memo, row_count, lookups, ascending) = Default::default();
        Self(Arc::new(Deep::new(Plan {
            step,
            inputs,
            schema,
            cx: cx.clone(),
            in_memory,
            reach,
            folds_steps,
            has_groups,
            origin,
            memo,
            row_count,
            lookups,
            ascending,
        })))
    }

    /// A step that reads this table alone.
    fn then(&self, step: Step, schema: Schema) -> Self {
        Self::new(self.context(), step, vec![self.clone()], schema)
    }

    /// Another step in this one's place, with its origin.
    fn replaced(&self, step: Step, inputs: Vec<Table>, schema: Schema) -> Self {
        let table = Self::new(self.context(), step, inputs, schema);
        if let Some(origin) = self.origin() {
            table.0.origin.get_or_init(|| origin.clone());
        }
        table
    }

    fn with_inputs(&self, inputs: Vec<Table>) -> Self {
        self.replaced(self.step().clone(), inputs, self.schema().clone())
    }

    /// As [`Table::replaced`], with what is now known of the inputs' columns.
    fn rebuilt(&self, step: Step, inputs: Vec<Table>) -> Self {
        let schema = step.schema(&inputs);
        self.replaced(step, inputs, schema)
    }

    fn takes_filters(&self) -> bool {
        self.0.reach >= Reach::Filters
    }

    fn takes_steps(&self) -> bool {
        self.0.reach == Reach::Steps
    }

    fn stops_folding(&self) -> bool {
        self.step().stops_folding()
    }

    /// The last step of the plan.
    pub fn step(&self) -> &Step {
        &self.0.step
    }

    /// The tables that the last step reads.
    pub fn inputs(&self) -> &[Table] {
        &self.0.inputs
    }

    /// The inputs of a [`Step::Concat`], and of any among them. Appending in a loop makes a long chain of those.
    pub fn concatenated(&self) -> impl Iterator<Item = Table> + use<> {
        let mut pending = vec![self.clone()];
        std::iter::from_fn(move || {
            loop {
                let table = pending.pop()?;
                match table.step() {
                    Step::Concat => pending.extend(table.inputs().iter().rev().cloned()),
                    _ => return Some(table),
                }
            }
        })
    }

    /// The columns, with their types.
    pub fn schema(&self) -> &Schema {
        &self.0.schema
    }

    /// The names of the columns.
    pub fn names(&self) -> &Names {
        self.schema().names()
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.schema().len()
    }

    /// The evaluation that it belongs to.
    pub fn context(&self) -> &Context {
        &self.0.cx
    }

    /// Whether every row comes from values, or from a few rows in columns, so that the engine would gain nothing.
    pub fn is_in_memory(&self) -> bool {
        self.0.in_memory
    }

    /// The call that made the last step.
    pub fn origin(&self) -> Option<&Origin> {
        self.0.origin.get()
    }

    /// Credits to a call every step that no earlier call made.
    pub(crate) fn set_origin(&self, function: &'static str, place: &Place) {
        static CALLS: AtomicUsize = AtomicUsize::new(0);
        if self.origin().is_none() {
            self.credit(&Origin { function, place: place.clone(), call: CALLS.fetch_add(1, Ordering::Relaxed) });
        }
    }

    fn credit(&self, origin: &Origin) {
        if self.origin().is_none() {
            self.0.origin.get_or_init(|| origin.clone());
            deep(|| self.inputs().iter().for_each(|input| input.credit(origin)));
        }
    }

    /// Gives the errors that this step raises the place of its call.
    pub fn locator(&self) -> impl Fn(Error) -> Error + Clone + Send + Sync + use<> {
        let place = self.origin().map(|origin| origin.place.clone());
        move |error| match &place {
            Some(place) => error.at(place),
            None => error,
        }
    }

    /// Whether both are one plan, and not merely alike.
    pub fn is(&self, other: &Table) -> bool {
        self.identity() == other.identity()
    }

    fn identity(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }
}
