//! Error records and tracing.

use std::sync::LazyLock;

use pqfold_eval::native::WithMetadata;
use pqfold_eval::{ErrorRecord, List, Record, Result, Text, Value, enumeration, m_fn};

enumeration! {
    /// How much a trace message matters.
    TraceLevel {
        /// A failure that ends the work.
        Critical = 1,
        /// A failure.
        Error = 2,
        /// Something suspect.
        Warning = 4,
        /// Progress.
        Information = 8,
        /// Detail.
        Verbose = 16,
    }
}

/// Makes a record for `error` to raise. With `parameters`, `message` is a format in which `#{0}` stands for the first.
#[m_fn(
    "Error.Record(reason as text, optional message as nullable text, optional detail as any,
        optional parameters as nullable list, optional errorCode as nullable text) as record"
)]
fn error_record(
    reason: &Text,
    message: Option<&Text>,
    detail: WithMetadata,
    parameters: Option<&List>,
    code: Option<&Text>,
) -> Record {
    Record::from(ErrorRecord {
        reason: Some(reason.clone()),
        message: message.cloned(),
        detail: detail.0.clone().into(),
        format: parameters.and(message).cloned(),
        parameters: parameters.cloned().into(),
        code: code.cloned().into(),
    })
}

/// Gives `value`, or the result of calling it if `delayed` is true. Tracing is off, so `message` goes nowhere.
#[m_fn(
    "Diagnostics.Trace(traceLevel as number, message as anynonnull, value as any, optional delayed as nullable logical)
        as any",
    outward
)]
fn trace(_level: TraceLevel, _message: &Value, value: WithMetadata, delayed: Option<bool>) -> Result<Value> {
    if delayed == Some(true) { value.0.as_function()?.call(&[]) } else { Ok(value.0.clone()) }
}

/// A GUID that stays the same for as long as the process runs.
#[m_fn("Diagnostics.ActivityId() as nullable text")]
#[m_fn("Diagnostics.CorrelationId() as nullable text")]
fn activity_id() -> &'static str {
    static ID: LazyLock<String> = LazyLock::new(|| uuid::Uuid::new_v4().to_string());
    &ID
}
