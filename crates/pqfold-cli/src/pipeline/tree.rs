//! A run's activities, each under the one that holds it, with the passes of a loop on one line.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Write};

use pqfold_pipeline::{Status, Step};

use crate::refresh::grid::{cell, write_grid};

#[derive(Default)]
pub struct Tree {
    /// By the numbers of the activities that it is in, and then its own, which is the order to show them in.
    lines: BTreeMap<Vec<usize>, Line>,
    /// By those names. Activities are numbered as they first start.
    numbers: HashMap<Vec<String>, usize>,
}

#[derive(Default)]
struct Line {
    name: String,
    type_name: String,
    /// The rows so far of the passes that are running.
    running: HashMap<Vec<usize>, Option<usize>>,
    /// How many passes have ended in each way.
    ended: BTreeMap<&'static str, usize>,
    seconds: f64,
    rows: Option<usize>,
}

impl Tree {
    pub fn of(steps: &[Step]) -> Self {
        let mut tree = Self::default();
        steps.iter().for_each(|step| tree.set(step, step.rows));
        tree
    }

    pub fn set(&mut self, step: &Step, rows: Option<usize>) {
        let names = [&step.within[..], std::slice::from_ref(&step.name)].concat();
        let number = |length: usize| {
            let next = self.numbers.len();
            *self.numbers.entry(names[..length].to_vec()).or_insert(next)
        };
        let line = self.lines.entry((1..=names.len()).map(number).collect()).or_default();
        (line.name, line.type_name) =
            (format!("{}{}", "  ".repeat(step.within.len()), step.name), step.type_name.clone());
        if step.status == Status::InProgress {
            line.running.insert(step.passes.clone(), rows);
            return;
        }
        line.running.remove(&step.passes);
        let is_inactive = step.attempts == 0 && step.status != Status::Skipped;
        *line.ended.entry(if is_inactive { "Inactive" } else { step.status.name() }).or_default() += 1;
        (line.seconds, line.rows) =
            (line.seconds + step.seconds, line.rows.into_iter().chain(rows).reduce(|sum, more| sum + more));
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let row = |line: &Line| {
            let running = Some((Status::InProgress.name(), line.running.len())).filter(|(_, count)| *count > 0);
            let counts: Vec<_> = line.ended.iter().map(|(status, count)| (*status, *count)).chain(running).collect();
            let status = match counts[..] {
                [(only, 1)] => only.into(),
                _ => Vec::from_iter(counts.iter().map(|(status, count)| format!("{count} {status}"))).join(", "),
            };
            let rows =
                line.rows.into_iter().chain(line.running.values().flatten().copied()).reduce(|sum, more| sum + more);
            let time = (line.seconds > 0.0).then(|| format!("{:.2} s", line.seconds));
            [line.name.clone(), line.type_name.clone(), status, cell(time), cell(rows)]
        };
        write_grid(out, ["Activity", "Type", "Status", "Time", "Rows"], self.lines.values().map(row).collect())
    }
}
