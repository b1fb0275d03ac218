//! What a run did before it was resumed.

use std::collections::{HashMap, HashSet};

use crate::export::Kind;
use crate::history::Key;
use crate::{Json, Run, Status, Step};

#[derive(Default)]
pub struct Past {
    steps: HashMap<Key, Step>,
    /// The loops' names and passes that have a step.
    passes: HashSet<(Vec<String>, Vec<usize>)>,
    /// For an activity and an input, the latest passes in which it had its effect.
    latest: HashMap<(Vec<String>, String, String), Vec<usize>>,
    /// Whether it was cut off, and did not come to its end.
    pub was_cut_off: bool,
}

/// Whether doing it again, in another run, might leave rows twice.
pub fn may_have_added_rows(step: &Step) -> bool {
    let (sink, destinations) = (&step.input["sink"], step.output["destinations"].items());
    let action = sink["tableActionOption"].or(&sink["writeBehavior"]);
    let is_repeatable = ["Overwrite", "OverwriteSchema", "Upsert"].iter().any(|own| action.is(own))
        || !destinations.is_empty()
            && destinations.iter().all(|it| it["status"].is("replaced") || it["status"].is("merged"));
    let has_had_effect = step.attempts > 0 && step.status != Status::Failed && step.rows != Some(0);
    Kind::named(&step.type_name).loads_rows() && has_had_effect && !is_repeatable
}

/// Whether a new run might load rows again, because this one did not get to record that it had loaded them.
pub fn has_loose_end(run: &Run) -> bool {
    match run.status {
        Status::Killed | Status::Cancelled => run.activities.iter().any(may_have_added_rows),
        _ => run.has_loose_end,
    }
}

impl Past {
    pub fn of(run: &Run) -> Self {
        let mut past = Self { was_cut_off: run.status != Status::Failed, ..Self::default() };
        for step in &run.activities {
            if step.status == Status::Succeeded && step.rows != Some(0) && !step.passes.is_empty() {
                let latest =
                    past.latest.entry((step.within.clone(), step.name.clone(), step.input.to_string())).or_default();
                *latest = step.passes.clone().max(std::mem::take(latest));
            }
            past.passes.insert((step.within.clone(), step.passes.clone()));
            past.steps.insert(step.key(), step.clone());
        }
        past
    }

    pub fn step(&self, key: &Key) -> Option<&Step> {
        self.steps.get(key)
    }

    pub fn has_pass(&self, within: &[String], passes: &[usize]) -> bool {
        self.passes.contains(&(within.to_vec(), passes.to_vec()))
    }

    /// Whether a later pass has done the very same thing. Then it is what the passes share that tells them apart, such
    /// as a control table, and that has moved on.
    pub fn is_overtaken(&self, step: &Step, input: &Json) -> bool {
        self.latest
            .get(&(step.within.clone(), step.name.clone(), input.to_string()))
            .is_some_and(|latest| *latest > step.passes)
    }
}
