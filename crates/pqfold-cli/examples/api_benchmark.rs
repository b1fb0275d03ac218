//! Times the Rust API. With the path of a `.pq` file or a folder, it also times writing that to Parquet.

use std::error::Error;
use std::sync::Arc;
use std::time::{Duration, Instant};

use pqfold::arrow::array::{ArrayRef, Float64Array, Int64Array, RecordBatch, StringArray, TimestampMicrosecondArray};
use pqfold::output::Format;
use pqfold::{Access, Inputs, Options, Project};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const EVALUATIONS: u32 = 100_000;
const ROWS: i64 = 5_000_000;
const RUNS: usize = 5;
const PRICE: &str = "if Quantity >= 10 then Number.Round(Quantity * 2.5 * 0.9, 2) else Quantity * 2.5";
const RECURSIVE: &str = "let
    Node = [Size = Quantity, Self = if Size > 0 then @Node else null, Next = () => @Node],
    Even = (n) => n = 0 or Odd(n - 1),
    Odd = (n) => n <> 0 and Even(n - 1)
in  if Even(4) then Node[Self][Next]()[Size] else 0";

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

fn main() -> Outcome {
    small_expression()?;
    recursive_values()?;
    arrow_table()?;
    std::env::args().nth(1).map_or(Ok(()), |path| file_to_parquet(&path))
}

fn each_time(name: &str, evaluate: impl Fn(u32) -> pqfold::Result<f64>) -> Outcome {
    let started = Instant::now();
    (1..=EVALUATIONS).try_for_each(|quantity| evaluate(quantity).map(|result| assert!(result > 0.0)))?;
    println!("{name:<52}{:>9.2} µs", (started.elapsed() / EVALUATIONS).as_secs_f64() * 1e6);
    Ok(())
}

fn best_of<T>(name: &str, run: impl Fn() -> Outcome<T>) -> Outcome<T> {
    let (mut best, mut last) = (Duration::MAX, None);
    for _ in 0..RUNS {
        let started = Instant::now();
        last = Some(run()?);
        best = best.min(started.elapsed());
    }
    println!("{name:<52}{:>9.2} ms", best.as_secs_f64() * 1e3);
    Ok(last.ok_or("nothing ran")?)
}

fn in_new_session(project: &Project, quantity: u32) -> pqfold::Result<f64> {
    project.with(Inputs::new().value("Quantity", quantity)).start()?.get("Query")
}

fn small_expression() -> Outcome {
    let session = Project::from_text("Query", format!("(Quantity) => {PRICE}"), Options::default())?.start()?;
    let function = session.value("Query")?.as_function()?.clone();
    each_time("expression, called as a function", |quantity| function.apply(quantity.into())?.as_f64())?;
    let prepared = Project::from_text("Query", PRICE, Options::default())?;
    each_time("expression, prepared, in a new session", |quantity| in_new_session(&prepared, quantity))?;
    let options = Options { time_limit: Some(Duration::from_secs(60)), ..Options::default() };
    let limited = Project::from_text("Query", PRICE, options)?;
    each_time("the same with a time limit", |quantity| in_new_session(&limited, quantity))?;
    each_time("expression, parsed each time", |quantity| {
        in_new_session(&Project::from_text("Query", PRICE, Options::default())?, quantity)
    })
}

fn recursive_values() -> Outcome {
    let resident =
        || memory_stats::memory_stats().map(|usage| usage.physical_mem as f64 / 1e6).ok_or("no memory figure");
    let (project, before) = (Project::from_text("Query", RECURSIVE, Options::default())?, resident()?);
    each_time("recursive records and closures, in a new session", |quantity| in_new_session(&project, quantity))?;
    println!("{:<52}{:>9.2} MB", format!("growth of memory over those {EVALUATIONS}"), resident()? - before);
    Ok(())
}

fn arrow_table() -> Outcome {
    let given = RecordBatch::try_from_iter([
        ("Id", Arc::new(Int64Array::from_iter_values(0..ROWS)) as ArrayRef),
        ("Name", Arc::new(StringArray::from_iter_values((0..ROWS).map(|row| format!("customer {}", row % 1000))))),
        ("At", Arc::new(TimestampMicrosecondArray::from_iter_values((0..ROWS).map(|row| row * 1_000_000)))),
        ("Net", Arc::new(Float64Array::from_iter_values((0..ROWS).map(|row| row as f64 / 4.0)))),
    ])?;
    let query = r#"Table.AddColumn(Orders, "Gross", each [Net] * 1.25, type number)"#;
    let project = Project::from_text("Query", query, Options::default())?;
    let project = project.with(Inputs::new().batches("Orders", given.schema(), [given.clone()]));
    let read = || Ok(project.start()?.batches("Query")?.collect::<pqfold::Result<Vec<_>>>()?);
    let batches = best_of(&format!("{ROWS} Arrow rows in and out, with a new column"), read)?;
    assert_eq!(batches.iter().map(RecordBatch::num_rows).sum::<usize>(), given.num_rows());
    let allocations =
        |array: &ArrayRef| Vec::from_iter(array.to_data().buffers().iter().map(|buffer| buffer.data_ptr()));
    for batch in &batches {
        for (before, after) in given.columns().iter().zip(batch.columns()) {
            assert_eq!(allocations(before), allocations(after), "an untouched column was copied");
        }
    }
    println!("its {} untouched columns share their buffers", given.num_columns());
    Ok(())
}

fn file_to_parquet(path: &str) -> Outcome {
    let folder = tempfile::tempdir()?;
    best_of(&format!("{path} to Parquet"), || {
        let session = Project::open(path, Options { access: Access::all(), ..Options::default() })?.start()?;
        let query = *session.outputs().first().ok_or("there is no query to write")?;
        Ok(session.write_file(query, Format::Parquet, &folder.path().join("out.parquet"))?)
    })
}
