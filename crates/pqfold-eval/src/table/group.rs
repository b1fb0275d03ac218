//! Grouping. Sums, counts and their kin are picked out of the aggregating functions, so that most groups are
//! never built as tables.

use super::{Facts, Field, RowExpr, RowOp, Schema, SortKey, Step, Table};
use crate::native::Reduction;
use crate::{BinaryOp, Comparison, Function, Kind, Lazy, Result, Text, Type, Value};

#[derive(Clone)]
pub enum Aggregate {
    Rows(GroupRows),
    Count,
    /// `function` of the list of a column's cells, which is known to compute `reduction`.
    Reduce {
        function: Function,
        reduction: Reduction,
        column: usize,
    },
}

/// A group's rows as a table.
#[derive(Clone)]
pub struct GroupRows {
    pub schema: Schema,
    /// The input column for each of its own. One that nothing reads has none, and is null.
    pub columns: Vec<Option<usize>>,
    /// Present if only the row that sorts first by these input columns is read, so that the others may be left out.
    pub only_first_by: Option<Vec<SortKey>>,
}

impl Aggregate {
    fn field(&self, input: &Schema) -> Field {
        let facts = match self {
            Self::Rows(_) => Facts::of(Kind::Table),
            Self::Count => Facts { whole: true, ..Facts::of(Kind::Number) },
            Self::Reduce { reduction, column, .. } => {
                let cells = input[*column].facts;
                match reduction {
                    Reduction::Count | Reduction::NonNullCount => {
                        Facts { whole: true, fallible: cells.fallible, ..Facts::of(Kind::Number) }
                    }
                    Reduction::Min | Reduction::Max if cells.sorts_safely() => Facts { nullable: true, ..cells },
                    _ if cells.is(Kind::Number) => Facts { nullable: true, whole: false, ..cells },
                    _ => Facts::UNKNOWN,
                }
            }
        };
        Field { facts, ..Field::untyped(Text::default()) }
    }
}

pub(super) fn schema(input: &Schema, keys: &[usize], aggregates: &[Aggregate]) -> Schema {
    let keys = keys.iter().map(|&key| input[key].clone());
    Schema::positional(keys.chain(aggregates.iter().map(|aggregate| aggregate.field(input))).collect())
}

impl Table {
    pub(super) fn aggregate(&self, keys: Vec<usize>, aggregates: Vec<Aggregate>) -> Self {
        let schema = schema(self.schema(), &keys, &aggregates);
        self.then(Step::Group { keys, aggregates }, schema)
    }

    /// The keys, then one column per function, which gets each group's rows as a table.
    pub fn group(&self, keys: Vec<usize>, columns: Vec<(Text, Function, Type)>) -> Result<Self> {
        let call = |function| RowExpr::call(self.context(), &function, vec![RowExpr::Column(keys.len())]);
        let columns = columns.into_iter().map(|(name, function, ty)| (Field::new(name, ty), call(function))).collect();
        self.group_with(keys, columns)
    }

    /// As [`Table::group`], with expressions that find the group's rows in the column after the keys.
    pub fn group_with(&self, keys: Vec<usize>, columns: Vec<(Field, RowExpr)>) -> Result<Self> {
        let first = keys.len();
        let (schema, all) = (self.schema().clone(), (0..self.width()).map(Some).collect());
        let mut aggregates = vec![Aggregate::Rows(GroupRows { schema, columns: all, only_first_by: None })];
        let mut outputs: Vec<_> =
            keys.iter().zip(0..).map(|(&key, at)| (self.schema()[key].clone(), RowExpr::Column(at))).collect();
        for (field, of_rows) in columns {
            let of_aggregates = without_checks(&of_rows, first).rewrite(&mut |expr| {
                aggregates.push(self.recognise(expr, first)?);
                Some(RowExpr::Column(first + aggregates.len() - 1))
            });
            outputs.push((field, of_aggregates));
        }
        self.aggregate(keys, aggregates).project(outputs)
    }

    /// `rows` is the column that holds the group as a table.
    fn recognise(&self, expr: &RowExpr, rows: usize) -> Option<Aggregate> {
        let (RowOp::Call(function), [argument]) = expr.parts()? else { return None };
        let native = function.native()?;
        let takes = |kind| native.signature.parameters[0].assertion.kind == kind;
        match (native.reduces?, argument.parts()) {
            (Reduction::Count, None) if takes(Kind::Table) && argument.as_column() == Some(rows) => {
                Some(Aggregate::Count)
            }
            (reduction, Some((RowOp::Field { name, .. }, [group])))
                if takes(Kind::List) && group.as_column() == Some(rows) =>
            {
                Some(reduce(function, reduction, self.names().position(name)?))
            }
            // How Power BI writes `List.NonNullCount`.
            (Reduction::Count, Some((RowOp::Call(select), [cells, RowExpr::Constant(test)])))
                if takes(Kind::List) && select.native()?.name == "List.Select" && self.tests_for_not_null(test) =>
            {
                let count = crate::native::find(self.context(), "List.NonNullCount")?.as_function().ok()?.clone();
                self.recognise(&RowExpr::apply(RowOp::Call(count), vec![cells.clone()]), rows)
            }
            _ => None,
        }
    }

    fn tests_for_not_null(&self, test: &Lazy) -> bool {
        let Ok(Value::Function(test)) = test.get() else { return false };
        let call = RowExpr::call(self.context(), &test, vec![RowExpr::Column(0)]);
        let body = if let Some((RowOp::Then, [RowExpr::Column(_), body])) = call.parts() { body } else { &call };
        matches!(body.parts(), Some((RowOp::Binary(BinaryOp::Compare(Comparison::NotEqual)), [RowExpr::Column(_), other]))
            if other.as_value().is_some_and(Value::is_null))
    }

    /// A reducing library function of this table's only column.
    pub(crate) fn reduce(&self, function: &Function) -> Result<Value> {
        let reduction = function.native().and_then(|native| native.reduces).unwrap_or(Reduction::Count);
        let reduced = self.enough_for(reduction).aggregate(Vec::new(), vec![reduce(function, reduction, 0)]);
        let row = reduced.rows()?.next().transpose()?;
        row.map_or(Ok(Value::Null), |row| row[0].get())
    }
}

/// Leaves out an inlined function's evaluation of its argument, which would keep each group's table in use.
fn without_checks(expr: &RowExpr, rows: usize) -> RowExpr {
    let is_rows = |argument: &RowExpr| match argument.parts() {
        Some((RowOp::As(assertion), [value])) => assertion.admits(Kind::Table) && value.as_column() == Some(rows),
        _ => argument.as_column() == Some(rows),
    };
    expr.rewrite(&mut |expr| match expr.parts()? {
        (RowOp::Then, [argument, rest]) if is_rows(argument) => Some(without_checks(rest, rows)),
        _ => None,
    })
}

fn reduce(function: &Function, reduction: Reduction, column: usize) -> Aggregate {
    match reduction {
        Reduction::Count => Aggregate::Count,
        _ => Aggregate::Reduce { function: function.clone(), reduction, column },
    }
}
