//! A row expression, with what is worked out once for all its batches.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use pqfold_eval::column::{Batch, Column};
use pqfold_eval::limits::deep;
use pqfold_eval::table::{Apply, RowExpr, RowOp};
use pqfold_eval::{Context, Kind, Table};

use super::Scope;
use super::constants::Listed;
use super::recall::Recall;
use super::tables::Steps;

pub struct Formula {
    cx: Context,
    root: Arc<Node>,
    slots: usize,
}

pub(super) struct Node {
    pub expr: RowExpr,
    pub operands: Vec<Arc<Node>>,
    pub is_pure: bool,
    /// Whether it makes a table or a list of other rows. A column of those would hold them all at once.
    pub gathers: bool,
    /// Where its result is kept, if the formula uses it twice.
    pub slot: OnceLock<usize>,
    pub recall: Option<Recall>,
    columns: OnceLock<Vec<usize>>,
    /// What a kernel makes of the constant operands. `None` if it can make nothing of them.
    pub prepared: OnceLock<Option<Prepared>>,
}

pub(super) enum Prepared {
    ForEachItem(Formula),
    ForEachTable(Steps),
    Listed(Box<Listed>),
}

impl Node {
    pub fn columns(&self) -> &[usize] {
        self.columns.get_or_init(|| self.expr.columns())
    }

    /// `prepare` may run M code, so no other thread waits for it.
    pub fn prepared(&self, prepare: impl FnOnce() -> Option<Prepared>) -> Option<&Prepared> {
        if self.prepared.get().is_none() {
            let _ = self.prepared.set(prepare());
        }
        self.prepared.get()?.as_ref()
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        deep(|| self.operands.clear());
    }
}

struct Compiler<'c> {
    cx: &'c Context,
    known: HashMap<*const Apply, Arc<Node>>,
    slots: usize,
}

impl Compiler<'_> {
    /// `recalled` is how many columns the nearest part above that remembers its results reads.
    fn node(&mut self, expr: &RowExpr, recalled: usize) -> Arc<Node> {
        let (slot, columns, prepared) = Default::default();
        let RowExpr::Apply(apply) = expr else {
            let (operands, recall) = (Vec::new(), None);
            return Arc::new(Node {
                expr: expr.clone(),
                operands,
                is_pure: true,
                gathers: false,
                slot,
                recall,
                columns,
                prepared,
            });
        };
        if let Some(node) = self.known.get(&Arc::as_ptr(apply)) {
            if node.is_pure && node.slot.set(self.slots).is_ok() {
                self.slots += 1;
            }
            return node.clone();
        }
        let recall = Recall::if_worth_trying(self.cx, expr, recalled);
        let recalled = recall.as_ref().map_or(recalled, Recall::width);
        let operands: Vec<_> = deep(|| apply.operands.iter().map(|operand| self.node(operand, recalled)).collect());
        let is_pure = operands.iter().all(|operand| operand.is_pure) && apply.is_pure(self.cx);
        let gathers = operands.iter().any(|operand| operand.gathers) || gathers(apply);
        let node = Arc::new(Node { expr: expr.clone(), operands, is_pure, gathers, slot, recall, columns, prepared });
        self.known.insert(Arc::as_ptr(apply), node.clone());
        node
    }
}

/// Whether it works through a table, or with a function through a list, that is the same for every row.
fn gathers(apply: &Apply) -> bool {
    let (RowOp::Call(function), [RowExpr::Constant(_), ..]) = (&apply.op, &apply.operands[..]) else { return false };
    let mut kinds = function.signature().parameters.iter().map(|parameter| parameter.assertion.kind);
    matches!((kinds.next(), kinds.next()), (Some(Kind::Table), _) | (Some(Kind::List), Some(Kind::Function)))
}

impl Formula {
    pub fn new(cx: &Context, expr: &RowExpr) -> Self {
        let mut compiler = Compiler { cx, known: HashMap::default(), slots: 0 };
        Self { cx: cx.clone(), root: compiler.node(expr, usize::MAX), slots: compiler.slots }
    }

    /// The outputs of a projection.
    pub fn all(plan: &Table, outputs: &[RowExpr]) -> Vec<Self> {
        outputs.iter().map(|output| Self::new(plan.context(), &output.or_at(plan.origin()))).collect()
    }

    pub fn is_pure(&self) -> bool {
        self.root.is_pure
    }

    pub fn column(&self, batch: &Batch) -> Column {
        match batch.rows {
            0 => Column::from_iter([]),
            _ => Scope { cx: &self.cx, batch, shared: vec![None; self.slots] }.column(&self.root),
        }
    }

    pub fn project(formulas: &[Self], batch: &Batch) -> Batch {
        Batch { columns: formulas.iter().map(|formula| formula.column(batch)).collect(), rows: batch.rows }
    }
}
