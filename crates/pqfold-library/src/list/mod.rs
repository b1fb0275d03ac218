//! Lists. Items that a function only moves stay unevaluated, and results stream where they can.

mod aggregate;
mod order;
mod search;
mod select;
mod sets;
mod statistics;
mod transform;

use std::iter;

use pqfold_eval::{Items, Lazy, List, Result, Value};
pub use search::replacements;

// Microsoft documents it as internal, and not what it does.
pqfold_eval::native::inventory::submit!(pqfold_eval::native::Unsupported("List.ConformToPageReader"));

/// Up to this many items, making them all at once costs less than streaming them.
const SHORT: usize = 1 << 16;

/// The item at a position that is known to exist.
fn item_at(list: &List, at: usize) -> Lazy {
    list.get(at).map_or_else(Lazy::error, Option::unwrap_or_default)
}

fn non_null(list: &List) -> impl Iterator<Item = Result<Value>> + use<> {
    list.values().filter(|item| !item.as_ref().is_ok_and(Value::is_null))
}

/// The items that `keeps` accepts. Each pass has its own copy of it, so it may hold state.
fn filter(list: &List, keeps: impl FnMut(&Value) -> Result<bool> + Clone + Send + Sync + 'static) -> List {
    let list = list.clone();
    List::stream(move || {
        let mut keeps = keeps.clone();
        let mut kept = move |item: Value| Ok(keeps(&item)?.then(|| item.into()));
        Ok(list.values().filter_map(move |item| item.and_then(&mut kept).transpose()))
    })
}

/// Each item changed when it is first needed. The length stays known if it was.
fn map(list: &List, change: impl Fn(Value) -> Result<Value> + Clone + Send + Sync + 'static) -> Result<List> {
    map_items(list, move |item| item.map(change.clone()))
}

fn map_items(list: &List, changed: impl Fn(Lazy) -> Lazy + Clone + Send + Sync + 'static) -> Result<List> {
    const TOO_LONG_TO_REMEMBER: usize = 1 << 24;
    let list = list.clone();
    Ok(match list.known_len() {
        Some(len) if len <= SHORT || list.as_slice().is_some() => list.to_vec()?.into_iter().map(changed).collect(),
        Some(len) if len > TOO_LONG_TO_REMEMBER => List::indexed(len, move |at| changed(item_at(&list, at))),
        len => List::stream_of(len, move || {
            let changed = changed.clone();
            Ok(Box::new(list.items().map(move |item| item.map(&changed))))
        }),
    })
}

/// The items that `expand` gives for each item, one run after another.
fn flat_map(list: &List, expand: impl Fn(Value) -> Result<Items> + Clone + Send + Sync + 'static) -> List {
    let list = list.clone();
    List::stream(move || {
        let expand = expand.clone();
        let run = move |item: Result<Value>| item.and_then(&expand);
        Ok(list.values().map(run).flat_map(|run| run.unwrap_or_else(|error| Box::new(iter::once(Err(error))))))
    })
}
