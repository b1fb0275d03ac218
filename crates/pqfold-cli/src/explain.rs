//! `pqfold explain`

use std::io::Write;

use pqfold::{Explanation, Kind, Options, Runs, Sent, Session, StepReport, Value};
use serde_json::json;

use crate::arguments::{Input, ReportFormat};
use crate::report::{
    Failure, chosen, show, show_warnings, statement_json, value_json, write_json, write_scalar, write_statement,
};

#[derive(clap::Args)]
#[command(after_help = examples!("explain orders", "explain orders --query Orders --require-fold"))]
pub struct Explain {
    #[command(flatten)]
    pub input: Input,
    #[arg(long, default_value = "text")]
    pub format: ReportFormat,
    /// Exit with 1 if a filter does not reach its source
    #[arg(long)]
    pub require_fold: bool,
}

struct Explained<'s> {
    query: &'s str,
    explanation: Explanation,
    scalars: Vec<(String, Value)>,
    /// To compute those scalars.
    sent: Vec<Sent>,
}

pub fn explain(arguments: Explain, options: Options, out: &mut dyn Write) -> Result<(), Failure> {
    let session = arguments.input.open(options)?.start()?;
    let queries = chosen(&session, arguments.input.query.as_deref());
    let explained = queries.into_iter().map(|query| Explained::new(&session, query)).collect::<Result<Vec<_>, _>>()?;
    match arguments.format {
        ReportFormat::Text => explained.iter().try_for_each(|query| query.write(out))?,
        ReportFormat::Json => write_json(out, explained.iter().map(Explained::json).collect())?,
    }
    out.flush()?;
    show_warnings(&session, None);
    let steps = explained.iter().flat_map(|query| &query.explanation.steps);
    let unfolded = steps.filter(|step| arguments.require_fold && step.is_unfolded_filter);
    if unfolded.map(StepReport::not_folded).inspect(show).count() > 0 { Err(Failure::Reported) } else { Ok(()) }
}

pub fn write_query(session: &Session, query: &str, out: &mut dyn Write) -> Result<(), Failure> {
    Explained::new(session, query)?.write(out)
}

/// The step's name in the script, and the function that it calls.
fn names(step: &StepReport) -> (&str, &str) {
    let Some(origin) = &step.origin else { return ("", "") };
    (origin.place.step().or(origin.place.query()).map_or("", |name| name.as_str()), origin.function)
}

fn wording(runs: Runs) -> (&'static str, &'static str) {
    match runs {
        Runs::Skipped => ("skipped", "nowhere, as nothing uses it"),
        Runs::Source => ("source", "in the source"),
        Runs::Rechecked => ("rechecked", "in the source, and checked again here"),
        Runs::Partly => ("partly", "partly in the source, the rest here"),
        Runs::Engine => ("engine", "here, on columns"),
        Runs::Rows => ("rows", "here, row by row"),
    }
}

impl<'s> Explained<'s> {
    fn new(session: &'s Session, query: &'s str) -> pqfold::Result<Self> {
        let explanation = session.explain(query)?;
        let value = session.value(query)?;
        let filter_values = value.as_table().map(|table| table.computed_filter_values()).unwrap_or_default();
        let mut scalars = session.shown_scalars(query, &filter_values);
        scalars.extend(Some((query.to_owned(), value)).filter(|(_, value)| value.kind() < Kind::Binary));
        Ok(Self { query, explanation, scalars, sent: session.take_sent() })
    }

    fn write(&self, out: &mut dyn Write) -> Result<(), Failure> {
        writeln!(out, "{}", self.query)?;
        self.sent.iter().try_for_each(|sent| write_statement(out, &sent.database, &sent.statement))?;
        self.scalars.iter().try_for_each(|(name, value)| write_scalar(out, name, value))?;
        let steps = &self.explanation.steps;
        let widest =
            |part: fn(&StepReport) -> &str| steps.iter().map(|step| part(step).chars().count()).max().unwrap_or(0);
        let (name_width, function_width) = (widest(|step| names(step).0), widest(|step| names(step).1));
        for step in steps {
            let (name, function) = names(step);
            writeln!(out, "  {name:name_width$}  {function:function_width$}  {}", wording(step.runs).1)?;
            if let Some(origin) = step.origin.as_ref().filter(|_| step.runs > Runs::Source && !step.reasons.is_empty())
            {
                let place = &origin.place;
                writeln!(out, "      at {}:{}:{}", place.document(), place.line(), place.column())?;
            }
            step.reasons.iter().try_for_each(|reason| writeln!(out, "      {reason}"))?;
        }
        for scan in &self.explanation.scans {
            match &scan.statement {
                Some(statement) => write_statement(out, &scan.name, statement)?,
                None => writeln!(out, "  reads {}", scan.name)?,
            }
        }
        Ok(())
    }

    fn json(&self) -> serde_json::Value {
        let step = |step: &StepReport| {
            let ((name, function), place) = (names(step), step.origin.as_ref().map(|origin| &origin.place));
            let (file, line) = place.map(|place| (place.document(), place.line())).unzip();
            json!({"step": name, "function": function, "file": file, "line": line, "column": place.map(|place| place.column()), "runs": wording(step.runs).0, "reasons": step.reasons})
        };
        json!({
            "query": self.query,
            "values": self.scalars.iter().map(|(name, value)| (name.as_str(), value_json(value))).collect::<serde_json::Value>(),
            "sent": self.sent.iter().map(|sent| statement_json(&sent.database, Some(&sent.statement))).collect::<Vec<_>>(),
            "steps": self.explanation.steps.iter().map(step).collect::<Vec<_>>(),
            "sources": self.explanation.scans.iter().map(|scan| statement_json(&scan.name, scan.statement.as_ref())).collect::<Vec<_>>(),
        })
    }
}
