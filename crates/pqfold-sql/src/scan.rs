//! A statement that reads one table row by row, and so can be cut into parts by the rows' positions.

use pqfold_eval::table::Statement;

use crate::SqlTable;
use crate::dialect::Dialect;
use crate::select::{Joined, Relation, Select};
use crate::sql::Sql;

pub struct TableScan {
    pub table: SqlTable,
    select: Select,
}

impl TableScan {
    pub(crate) fn of(select: &Select) -> Option<Self> {
        let [Joined { relation: Relation::Table(table), .. }] = &select.from[..] else { return None };
        let is_row_by_row = select.groups.is_none() && select.limit.is_none() && select.order.is_position();
        is_row_by_row.then(|| Self { table: table.clone(), select: select.clone() })
    }

    /// Its rows whose positions, which are whole numbers, are from `first` to `last`.
    pub fn part(&self, dialect: &dyn Dialect, first: i64, last: i64) -> Statement {
        let (mut select, bounds) = (self.select.clone(), [first, last].map(Sql::bound));
        let within = Sql::template("{0} BETWEEN {1} AND {2}", &[&select.order.keys[0].sql, &bounds[0], &bounds[1]]);
        // Through an index, each part would visit the rows of all.
        let unindexed = |all| Sql::list(" AND ", all).within("CASE WHEN {0} THEN 1 ELSE 0 END = 1");
        let conditions = Some(select.conditions).filter(|all| !all.is_empty()).map(unindexed);
        select.conditions = [within].into_iter().chain(conditions).collect();
        select.statement(dialect)
    }
}
