//! Making lists, and reshaping them.

use std::iter;

use pqfold_eval::{Error, Function, Items, Lazy, List, Result, limits, m_fn};

use super::{SHORT, flat_map, item_at, map_items};
use crate::table::arguments;

/// Applies `transform` to each item of `list`, when that item is needed.
#[m_fn("List.Transform(list as list, transform as function) as list")]
fn transform(list: &List, transform: &Function) -> Result<List> {
    let transform = transform.clone();
    map_items(list, move |item| transform.apply_lazily(&item))
}

/// Gives `resultTransform(x, y)` for each item `x` of `list` and each item `y` of `collectionTransform(x)`.
#[m_fn("List.TransformMany(list as list, collectionTransform as function, resultTransform as function) as list")]
fn transform_many(list: &List, collection: &Function, result: &Function) -> List {
    let (collection, result) = (collection.clone(), result.clone());
    flat_map(list, move |outer| {
        let (inner, result) = (collection.apply(outer.clone())?.as_list()?.items(), result.clone());
        let pair = move |inner| result.call(&[outer.clone(), inner]);
        Ok(Box::new(inner.map(move |inner| Ok(inner?.map(pair.clone())))))
    })
}

/// Starts from `initial()` and applies `next` for as long as `condition` holds, giving each state or what
/// `selector` makes of it. Items are made on demand, so the list may be endless.
#[m_fn(
    "List.Generate(initial as function, condition as function, next as function, optional selector as nullable function) as list"
)]
fn generate(initial: &Function, condition: &Function, next: &Function, selector: Option<&Function>) -> List {
    let functions = (initial.clone(), condition.clone(), next.clone(), selector.cloned());
    List::stream(move || {
        let ((initial, condition, next, selector), mut previous) = (functions.clone(), None);
        let mut step = move || {
            let state = match previous.as_ref().and_then(Lazy::ready) {
                Some(previous) => next.call(std::slice::from_ref(previous))?,
                None => initial.call(&[])?,
            };
            if !condition.call(std::slice::from_ref(&state))?.as_logical()? {
                return Ok(None);
            }
            let state = previous.insert(Lazy::from(state));
            Ok(Some(selector.as_ref().map_or_else(|| state.clone(), |selector| selector.apply_lazily(state))))
        };
        Ok(iter::from_fn(move || step().transpose()))
    })
}

/// Evaluates the items of `list` now and holds them in memory. An error stays in its item.
#[m_fn("List.Buffer(list as list) as list")]
fn buffer(list: &List) -> Result<List> {
    Ok(list.to_vec()?.into_iter().map(|item| Lazy::from_result(item.into_value())).collect())
}

/// The items of all of `lists`, one list after another.
#[m_fn("List.Combine(lists as list) as list")]
fn combine(lists: &List) -> Result<List> {
    // Joining keeps appending in a loop cheap, where streams would pile up.
    const JOINED: usize = 64;
    match lists.known_len() {
        Some(..=JOINED) => lists.values().try_fold(List::default(), |all, list| all.concat(list?.as_list()?)),
        _ => Ok(flat_map(lists, |list| Ok(list.as_list()?.items()))),
    }
}

/// A list for each position, of the items that `lists` have there. Null stands in where a list has ended.
#[m_fn("List.Zip(lists as list) as list")]
fn zip(lists: &List) -> Result<List> {
    let lists: Vec<List> = lists.to_values()?.iter().map(|list| list.as_list().cloned()).collect::<Result<_>>()?;
    let len = lists.iter().try_fold(0, |longest, list| Some(list.known_len()?.max(longest)));
    Ok(List::stream_of(len, move || {
        let mut lists: Vec<_> = lists.iter().map(|list| list.items().fuse()).collect();
        let mut step = move || {
            let items: Vec<_> = lists.iter_mut().map(|items| items.next().transpose()).collect::<Result<_>>()?;
            let has_any = items.iter().any(Option::is_some);
            Ok(has_any.then(|| items.into_iter().map(Option::unwrap_or_default).collect::<List>().into()))
        };
        Ok(Box::new(iter::from_fn(move || step().transpose())))
    }))
}

/// Cuts `list` into lists of `pageSize` items. The last may be shorter.
#[m_fn("List.Split(list as list, pageSize as number) as list")]
fn split(list: &List, size: i64) -> Result<List> {
    let size = usize::try_from(size).ok().filter(|&size| size > 0).ok_or_else(|| Error::out_of_range("pageSize"))?;
    let list = list.clone();
    let next_page = move |items: &mut iter::Fuse<Items>| {
        let page = items.take(size).enumerate().map(|(at, item)| limits::check_items(at).and(item));
        let page: Vec<Lazy> = page.collect::<Result<_>>()?;
        Ok((!page.is_empty()).then(|| List::new(page).into()))
    };
    Ok(List::stream_of(list.known_len().map(|len| len.div_ceil(size)), move || {
        let mut items = list.items().fuse();
        Ok(Box::new(iter::from_fn(move || next_page(&mut items).transpose())))
    }))
}

/// The items of `list`, last first.
#[m_fn("List.Reverse(list as list) as list")]
fn reverse(list: &List) -> Result<List> {
    let list = list.clone();
    Ok(match list.known_len() {
        Some(len) if len > SHORT => List::indexed(len, move |at| item_at(&list, len - 1 - at)),
        _ => list.to_vec()?.into_iter().rev().collect(),
    })
}

/// The items of `list`, `count` times over.
#[m_fn("List.Repeat(list as list, count as number) as list")]
fn repeat(list: &List, count: i32) -> Result<List> {
    let (count, period, list) = (arguments::count(count.into(), "count")?, list.count()?, list.clone());
    let len = period.checked_mul(count).filter(|&len| len <= 1 << 53).ok_or_else(|| Error::out_of_range("count"))?;
    Ok(List::indexed(len, move |at| item_at(&list, at % period)))
}

/// The positions of the items of `list`, from 0.
#[m_fn("List.Positions(list as list) as list")]
fn positions(list: &List) -> Result<List> {
    Ok(List::indexed(list.count()?, Lazy::from))
}

/// Puts the items of `replaceWith` in place of the `count` items of `list` from position `index`.
#[m_fn("List.ReplaceRange(list as list, index as number, count as number, replaceWith as list) as list")]
fn replace_range(list: &List, index: i64, count: i64, new: &List) -> Result<List> {
    let start = arguments::count(index, "index")?;
    let end = start.saturating_add(arguments::count(count, "count")?);
    for (needed, argument) in [(start, "index"), (end, "count")] {
        if list.window(0, needed).count()? < needed {
            return Err(Error::out_of_range(argument).with_hint("the range goes past the end of the list"));
        }
    }
    list.window(0, start).concat(new)?.concat(&list.window(end, usize::MAX))
}

/// Puts the items of `values` into `list` at position `index`.
#[m_fn("List.InsertRange(list as list, index as number, values as list) as list")]
fn insert_range(list: &List, index: i64, values: &List) -> Result<List> {
    replace_range(list, index, 0, values)
}

/// Removes one item of `list`, or `count` items, from position `index`.
#[m_fn("List.RemoveRange(list as list, index as number, optional count as nullable number) as list")]
fn remove_range(list: &List, index: i64, count: Option<i64>) -> Result<List> {
    replace_range(list, index, count.unwrap_or(1), &List::default())
}
