//! What the log says of a file's columns, summed up from its row groups.

use std::collections::BTreeMap;

use datafusion::arrow::array::{Array, ArrayRef};
use datafusion::arrow::compute::{SortOptions, sort_limit};
use datafusion::arrow::datatypes::{DataType, Schema};
use datafusion::arrow::util::display::{ArrayFormatter, FormatOptions};
use deltalake::parquet::arrow::arrow_reader::statistics::StatisticsConverter;
use deltalake::parquet::file::metadata::ParquetMetaData;
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Statistics<'s> {
    num_records: i64,
    min_values: BTreeMap<&'s str, Box<RawValue>>,
    max_values: BTreeMap<&'s str, Box<RawValue>>,
    null_count: BTreeMap<&'s str, u64>,
}

/// As JSON, for the first `indexed` columns. What is not known is left out.
pub fn of_file(file: &ParquetMetaData, schema: &Schema, indexed: usize) -> Option<String> {
    let mut all = Statistics { num_records: file.file_metadata().num_rows(), ..Statistics::default() };
    for name in schema.fields().iter().take(indexed).map(|field| field.name().as_str()) {
        let (groups, stored) = (file.row_groups(), file.file_metadata().schema_descr());
        let column = StatisticsConverter::try_new(name, schema, stored).ok()?;
        let nulls = column.row_group_null_counts(groups).ok()?;
        let is_empty = |group: usize| nulls.value(group) == groups[group].num_rows() as u64;
        let bound = |bounds: ArrayRef, descending| {
            (0..groups.len()).all(|group| bounds.is_valid(group) || is_empty(group)).then_some(())?;
            json(&sort_limit(&bounds, Some(SortOptions { descending, nulls_first: false }), Some(1)).ok()?)
        };
        let (least, greatest) = (column.row_group_mins(groups).ok()?, column.row_group_maxes(groups).ok()?);
        all.min_values.extend(bound(least, false).map(|least| (name, least)));
        all.max_values.extend(bound(greatest, true).map(|greatest| (name, greatest)));
        all.null_count.insert(name, nulls.values().iter().sum());
    }
    serde_json::to_string(&all).ok()
}

/// The protocol cuts times to milliseconds. An infinity has no form in JSON.
fn json(one: &dyn Array) -> Option<Box<RawValue>> {
    let options = FormatOptions::new()
        .with_timestamp_tz_format(Some("%Y-%m-%dT%H:%M:%S%.3fZ"))
        .with_timestamp_format(Some("%Y-%m-%d %H:%M:%S%.3f"));
    let one = Some(one).filter(|one| !one.is_empty() && one.is_valid(0))?;
    let text = ArrayFormatter::try_new(one, &options).ok()?.value(0).try_to_string().ok()?;
    match one.data_type() {
        ty if ty.is_numeric() || *ty == DataType::Boolean => RawValue::from_string(text).ok(),
        ty if ty.is_temporal() || ty.is_string() => to_raw_value(&text).ok(),
        _ => None,
    }
}
