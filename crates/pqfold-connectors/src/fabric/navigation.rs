//! Navigation tables that answer a key without listing all their rows.

use std::sync::Arc;

use pqfold_eval::ops::ROWS_FOR_KEY;
use pqfold_eval::table::{Field, Row, Schema};
use pqfold_eval::{Context, Error, Function, Lazy, Record, Result, Table, Value, record, signature};

use super::items::swapped;
use super::{ItemKey, ItemKind, Mapped, Workspace};
use crate::Host;

/// `rows` lists the table when it has no key. With a key, it gives at least the rows that the key picks. A column
/// that a row has no field for is null.
pub fn navigation(
    cx: &Context,
    columns: &[&str],
    rows: impl Fn(&Context, Option<&Record>) -> Result<Vec<Record>> + Send + Sync + 'static,
) -> Result<Value> {
    let schema = Schema::new(columns.iter().map(|&name| Field::untyped(name)).collect())?;
    let (context, names) = (cx.clone(), schema.names().clone());
    let rows = Arc::new(move |key: Option<&Record>| -> Result<Vec<Row>> {
        let cells = |row: Record| names.iter().map(|name| row.cell(name).cloned().unwrap_or_default()).collect();
        Ok(rows(&context, key)?.into_iter().map(cells).collect())
    });
    let listed = rows.clone();
    let table = Table::generate(cx, Vec::new(), schema.clone(), move |_| Ok(listed(None)?.into_iter().map(Ok)));
    let cx = cx.clone();
    let for_key = Function::new(signature!("(key as record) as table"), move |arguments| {
        Ok(Table::from_rows(&cx, schema.clone(), rows(Some(arguments[0].as_record()?))?).into())
    });
    Ok(Value::from(table).with_metadata(Some(Record::from_fields([(ROWS_FOR_KEY.into(), for_key.into())])?)))
}

/// A row whose `Data` is made when it is needed.
pub fn row(
    cx: &Context,
    (kind, name): (&str, &str),
    data: impl Fn(&Context) -> Result<Value> + Send + 'static,
    fields: Record,
) -> Record {
    let (cx, is_leaf) = (cx.clone(), kind == "Table");
    record!["Data" => Lazy::new(move || data(&cx)), "ItemKind" => kind, "ItemName" => name, "IsLeaf" => is_leaf]
        .merged(&fields)
}

/// The text in the first of these fields that the key has.
pub fn key_text(key: &Record, fields: &[&str]) -> Result<Option<String>> {
    for field in fields {
        if let Some(value) = key.option(field)? {
            return Ok(Some(value.as_text()?.to_string()));
        }
    }
    Ok(None)
}

/// The two levels above an item. Items are mapped whatever their workspace, so every workspace holds them all.
/// `listed` gives the names and the ids of those that the config has.
pub fn workspaces(
    cx: &Context,
    kind: ItemKind,
    listed: Vec<Mapped<()>>,
    open: impl Fn(&Context, &ItemKey) -> Result<Value> + Send + Sync + 'static,
) -> Result<Value> {
    const COLUMNS: [&str; 7] =
        ["workspaceId", "workspaceName", "workspaceType", "Data", "ItemKind", "ItemName", "IsLeaf"];
    let items = items(cx, kind, listed, Arc::new(open))?;
    navigation(cx, &COLUMNS, move |cx, key| {
        let workspace = |name: &str| {
            let items = items.clone();
            row(
                cx,
                ("Folder", name),
                move |_| Ok(items.clone()),
                record!["workspaceId" => name, "workspaceName" => name],
            )
        };
        let connections = &Host::of(cx)?.connections;
        match (key, &connections.fabric.workspaces[..]) {
            (Some(key), _) => Ok(vec![workspace(&key_text(key, &COLUMNS[..2])?.unwrap_or_default()).merged(key)]),
            // An empty list would pass for a table that is not there yet.
            (None, []) => Err(Error::config("There is no list of workspaces.").with_hint(format!(
                "pick one with {{[workspaceId = \"…\"]}}, or add to the top of {} the names or ids that the script looks \
                 for:\n\nworkspaces = [\"Sales\"]",
                connections.file
            ))),
            (None, names) => Ok(names.iter().map(|name| workspace(name)).collect()),
        }
    })
}

type Open = Arc<dyn Fn(&Context, &ItemKey) -> Result<Value> + Send + Sync>;

fn items(cx: &Context, kind: ItemKind, listed: Vec<Mapped<()>>, open: Open) -> Result<Value> {
    let others = [
        "description",
        "capacityObjectId",
        "extendedProperties",
        "Data",
        "databaseId",
        "ItemKind",
        "ItemName",
        "IsLeaf",
    ];
    navigation(cx, &[kind.columns(), &others].concat(), move |cx, key| {
        let item = |id: &str, name: &str, key: ItemKey| {
            let values = [id].into_iter().chain(std::iter::repeat(name));
            let fields = Record::from_fields(
                kind.columns().iter().zip(values).map(|(&column, value)| (column.into(), value.into())),
            )?;
            let open = open.clone();
            Ok(row(cx, ("Database", name), move |cx| open(cx, &key), fields))
        };
        let workspace = Workspace::of(cx)?;
        if let Some((key, wanted)) = key.zip(key.map(|key| kind.key_in(key)).transpose()?.flatten()) {
            let name = kind
                .mapped(&wanted, &listed, &workspace)
                .map_or_else(|| kind.name(&wanted, &workspace), |own| &own.name);
            return Ok(vec![item(wanted.text(), name, wanted.clone())?.merged(key)]);
        }
        // An exported item that is not mapped is listed too, and opening it says what to add.
        let grants = &Host::of(cx)?.grants;
        let exported = workspace.items(kind.title()).filter(|item| grants.tree(&item.folder).is_ok()).map(|item| {
            let id = item.logical_id.as_deref().and_then(swapped).unwrap_or_else(|| item.name.clone());
            (ItemKey::Name(item.name.clone()), id)
        });
        let mut known: Vec<(ItemKey, String)> = Vec::new();
        let mapped = listed.iter().filter_map(|own| Some((ItemKey::Name(own.name.clone()), own.ids.first()?.clone())));
        let by_name = listed.iter().map(|own| (ItemKey::Name(own.name.clone()), own.name.clone()));
        for (key, id) in mapped.chain(exported).chain(by_name) {
            if known.iter().all(|(earlier, _)| !earlier.text().eq_ignore_ascii_case(key.text())) {
                known.push((key, id));
            }
        }
        known.iter().map(|(key, id)| item(id, key.text(), key.clone())).collect()
    })
}

impl<T> Mapped<T> {
    /// Just the names and the ids.
    pub fn listing(mapped: &[Self]) -> Vec<Mapped<()>> {
        mapped.iter().map(|own| Mapped { name: own.name.clone(), ids: own.ids.clone(), target: () }).collect()
    }
}
