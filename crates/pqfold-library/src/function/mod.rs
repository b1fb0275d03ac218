//! Calling functions, and making them from types.

use pqfold_eval::table::{Field, Schema};
use pqfold_eval::{
    Context, Duration, Error, Function, List, Parameter, Result, Signature, Table, Type, TypedField, Value, m_fn,
};

use crate::types::function_parts;

/// Calls `function` with the items of `args` as its arguments.
#[m_fn("Function.Invoke(function as function, args as list) as any")]
fn invoke(function: &Function, arguments: &List) -> Result<Value> {
    function.call(&arguments.to_values()?)
}

/// Waits for `delay`, and then calls `function` with no arguments.
#[m_fn("Function.InvokeAfter(function as function, delay as duration) as any", volatile, outward)]
fn invoke_after(function: &Function, delay: Duration) -> Result<Value> {
    let ticks = u64::try_from(delay.ticks()).map_err(|_| Error::out_of_range("delay"))?;
    pqfold_eval::watch::sleep(std::time::Duration::from_micros(ticks.div_ceil(10)))?;
    function.call(&[])
}

/// A function of type `ty`, whose `body` gets one argument per parameter, with null for those left out.
fn of_type(ty: Type, body: impl Fn(Vec<Value>) -> Result<Value> + Send + Sync + 'static) -> Result<Value> {
    let (parameters, returns) = function_parts(&ty)?;
    let parameter = |field: &TypedField| Parameter {
        name: field.name.to_string().into(),
        optional: field.optional,
        assertion: field.ty.assertion(),
    };
    let (count, returns) = (parameters.len(), returns.assertion());
    let signature = Signature { parameters: parameters.iter().map(parameter).collect(), returns };
    let function = Function::new(signature, move |arguments| {
        let mut arguments = arguments.to_vec();
        arguments.resize(count, Value::Null);
        body(arguments)
    });
    Ok(Value::from(function).with_type(ty))
}

/// Makes a function of type `functionType` that passes its arguments, as one list, to `function`.
#[m_fn("Function.From(functionType as type, function as function) as function")]
fn from(ty: Type, function: &Function) -> Result<Value> {
    let (function, returns) = (function.clone(), function_parts(&ty)?.1.assertion());
    of_type(ty, move |arguments| {
        let result = function.apply(List::from_iter(arguments).into())?;
        result.assert(returns).map(|()| result)
    })
}

/// Makes a function of type `scalarFunctionType` that passes its arguments to `vectorFunction` as a table of one row,
/// and gives the one item of the list that comes back. Calls are not batched.
#[m_fn("Function.ScalarVector(scalarFunctionType as type, vectorFunction as function) as function")]
fn scalar_vector(cx: &Context, ty: Type, vector: &Function) -> Result<Value> {
    let columns = function_parts(&ty)?.0.iter().map(|field| Field::new(field.name.clone(), field.ty.clone()));
    let (cx, vector, schema) = (cx.clone(), vector.clone(), Schema::new(columns.collect())?);
    of_type(ty, move |arguments| {
        let table = Table::from_rows(&cx, schema.clone(), vec![arguments.into_iter().map(Into::into).collect()]);
        let mut results = vector.apply(table.into())?.as_list()?.items();
        match (results.next().transpose()?, results.next().transpose()?) {
            (Some(only), None) => only.into_value(),
            (None, _) => Err(Error::too_few_elements()),
            _ => Err(Error::too_many_elements()),
        }
    })
}
