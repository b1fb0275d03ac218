//! Tables as JSON objects, one for each row.

use std::io::Write;

use pqfold_eval::column::{Batches, rows_of_batches};
use pqfold_eval::table::Schema;
use pqfold_eval::{Record, Result};
use pqfold_library::json::write_json;

/// In an array, or else each on a line.
pub fn write(in_array: bool, schema: &Schema, batches: Batches, out: &mut dyn Write) -> Result<usize> {
    let (mut out, mut rows) = (std::io::BufWriter::with_capacity(1 << 16, out), 0);
    let [start, between, after, end] = if in_array { ["[", ",\n", "", "]\n"] } else { ["", "", "\n", ""] };
    out.write_all(start.as_bytes())?;
    for row in rows_of_batches(batches) {
        out.write_all(if rows > 0 { between.as_bytes() } else { b"" })?;
        write_json(&Record::new(schema.names().clone(), row?).into(), &mut out)?;
        out.write_all(after.as_bytes())?;
        rows += 1;
    }
    Ok(out.write_all(end.as_bytes()).and_then(|()| out.flush()).map(|()| rows)?)
}
