//! What the host gives to scripts, by name.

use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::catalog::TableProvider;
use datafusion::prelude::SessionContext;
use indexmap::IndexMap;
use pqfold_eval::{Binary, Context, Error, Function, Record, Result, Script, Signature, Text, Value, native, parse};
use pqfold_grammar::syntax::{Document, Expr};
use serde::Serialize;

use crate::Source;
use crate::tables::{Held, Provided, table_of};

type Input = Arc<dyn Fn(&Context) -> Result<Value> + Send + Sync>;

/// Values, tables and functions for [`Project::with`](crate::Project::with). Each is a name that every query can use,
/// and takes the place of any query, parameter or library function of that name. An input that is not valid fails
/// [`Project::start`](crate::Project::start).
#[derive(Clone, Default)]
pub struct Inputs(IndexMap<Text, Input>);

impl Inputs {
    /// None yet.
    pub fn new() -> Self {
        Self::default()
    }

    fn add(mut self, name: &str, make: impl Fn(&Context) -> Result<Value> + Send + Sync + 'static) -> Self {
        self.0.insert(name.into(), Arc::new(make));
        self
    }

    /// A number, a text, a logical or any other [`Value`].
    pub fn value(self, name: &str, value: impl Into<Value>) -> Self {
        let value = value.into();
        self.add(name, move |_| Ok(value.clone()))
    }

    /// What `Json.Document` makes of the value's JSON: a struct is a record, a sequence a list, and a date text.
    pub fn serialized(self, name: &str, value: &(impl Serialize + ?Sized)) -> Self {
        let json = serde_json::to_string(value).map(Binary::new).map_err(|error| Error::config(error.to_string()));
        self.add(name, move |cx| from_json(cx, json.clone()?))
    }

    /// A table of Arrow batches, which all have this schema.
    pub fn batches(self, name: &str, schema: SchemaRef, batches: impl IntoIterator<Item = RecordBatch>) -> Self {
        self.source(name, Held { schema, batches: batches.into_iter().collect() })
    }

    /// A table that DataFusion scans with the settings and the object stores of `context`, one partition after
    /// another. It is asked for just the columns that are used, and is offered the filters.
    pub fn provider(self, name: &str, provider: Arc<dyn TableProvider>, context: &SessionContext) -> Self {
        self.source(name, Provided { provider, context: context.clone() })
    }

    /// A table whose rows come from the host's own code.
    pub fn source(self, name: &str, source: impl Source) -> Self {
        let (own, source) = (Text::from(name), Arc::new(source));
        self.add(name, move |cx| table_of(cx, own.clone(), source.clone()).map(Value::from))
    }

    /// A function with a signature as M writes it, such as `(text as text, optional count as number) as text`.
    ///
    /// `body` gets an argument of the right kind for each parameter, and null for an optional one that was left out.
    /// It can be called on any thread, and more or less often than the script says, so the same arguments should give
    /// the same result. `try` catches its errors, unless they are [fatal](Error::fatal).
    pub fn function(
        self,
        name: &str,
        signature: &str,
        body: impl Fn(&[Value]) -> Result<Value> + Send + Sync + 'static,
    ) -> Self {
        let function = read_signature(name, signature).map(|signature| {
            let (count, returns) = (signature.parameters.len(), signature.returns);
            Value::from(Function::new(signature, move |given| {
                let result = match count - given.len() {
                    0 => body(given),
                    absent => body(&[given, &vec![Value::Null; absent]].concat()),
                }?;
                result.assert(returns).map(|()| result)
            }))
        });
        self.add(name, move |_| function.clone())
    }

    pub(crate) fn merged(&self, later: Self) -> Self {
        Self(self.0.clone().into_iter().chain(later.0).collect())
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &Text> {
        self.0.keys()
    }

    pub(crate) fn record(&self, cx: &Context) -> Result<Record> {
        let field = |(name, make): (&Text, &Input)| match make(cx) {
            Ok(value) => Ok((name.clone(), value.into())),
            Err(error) => Err(error.with_note(format!("in the input '{name}'"))),
        };
        Record::from_fields(self.0.iter().map(field).collect::<Result<Vec<_>>>()?)
    }
}

fn read_signature(name: &str, signature: &str) -> Result<Signature> {
    let tree = parse(&Script::new(name, format!("{signature} => null"))).ok();
    let written = tree.and_then(|tree| match tree.document {
        Document::Expression(root) if let Expr::Function { parameters, returns, .. } = &tree[root].expr => {
            Some(Signature::written(parameters, *returns))
        }
        _ => None,
    });
    written.ok_or_else(|| {
        Error::config(format!("'{signature}' is not the signature of a function."))
            .with_hint("write it as (text as text, optional count as number) as text")
    })
}

pub(crate) fn from_json(cx: &Context, json: Binary) -> Result<Value> {
    native::find(cx, "Json.Document").unwrap_or_default().as_function()?.apply(json.into())
}
