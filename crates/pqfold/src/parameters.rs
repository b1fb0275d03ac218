//! Values given from outside, as `--param NAME=VALUE` gives them.

use pqfold_eval::{Context, Error, FindingKind, Kind, Lazy, Number, Record, Result, Value, native, suggest};

use crate::{Project, Session};

impl Session {
    pub(crate) fn set_parameters(&self, project: &Project) -> Result<()> {
        if project.options.parameters.is_empty() {
            return Ok(());
        }
        // The written values are read in a session of their own, so that nothing here is computed from them.
        let written = Session::new(project)?;
        let free = Session::link(project.parsed.clone(), project.settings()?, |_| Ok(Record::default()))?
            .program
            .findings
            .clone();
        for (name, text) in &project.options.parameters {
            match self.query(name) {
                Ok(query) => {
                    let value = typed_like(self.context(), written.value(name).unwrap_or_default(), text);
                    query.replace(value.map_err(|error| {
                        error.with_note(format!("in the value given for '{name}'")).at(&query.place)
                    })?);
                }
                Err(_)
                    if free
                        .iter()
                        .any(|finding| finding.kind == FindingKind::UnknownName && finding.name.as_str() == name) => {}
                Err(_) => {
                    return Err(Error::config(format!("There is no parameter '{name}'.")).with_hint(suggest::among(
                        name,
                        "queries",
                        self.queries(),
                    )));
                }
            }
        }
        Ok(())
    }

    /// Power BI asks for these when it opens a template, so no query expects them to be null.
    pub(crate) fn require_template_parameters(&self) {
        if !self.parsed.export.is_template {
            return;
        }
        let outline = self.outline();
        for (at, query) in self.program.queries.iter().enumerate() {
            if outline.is_empty_parameter(at) && self.given.cell(&query.name).is_none() {
                let error = Error::config(format!("The template's parameter '{}' has no value.", query.name));
                query.replace(Lazy::error(error.with_hint(format!("give it with --param \"{}=…\"", query.name))));
            }
        }
    }
}

/// For a name with no value to take a type from: a number or a logical if it is written just so, and else text.
pub fn untyped(text: &str) -> Value {
    let number = text.parse().map(Number::Int).or_else(|_| text.parse().map(Number::Float));
    let candidates = [number.ok().map(Value::from), text.parse::<bool>().ok().map(Value::from)];
    candidates
        .into_iter()
        .flatten()
        .find(|value| value.to_m().is_ok_and(|written| written == text))
        .unwrap_or_else(|| text.into())
}

/// Numbers have a decimal point in every culture here, since "1.5" must not become 15.
fn typed_like(cx: &Context, written: Value, text: &str) -> Result<Value> {
    let declared = written.metadata().map(|metadata| metadata.option("Type")).transpose()?.flatten();
    let declared = declared.and_then(|ty| match ty.plain() {
        Value::Text(name) => Kind::from_keyword(&name.to_lowercase()),
        other => other.as_type().ok().map(|ty| ty.kind()),
    });
    let convert = |kind: Kind, arguments: &[Value]| {
        let function = native::find(cx, &format!("{}.From", kind.title())).filter(|_| kind < Kind::Binary);
        function
            .ok_or_else(|| Error::unsupported(format!("Giving a parameter of type {}", kind.keyword())))?
            .as_function()?
            .call(arguments)
    };
    let value = match declared.filter(|&kind| kind < Kind::Any).unwrap_or(written.kind()) {
        Kind::Null => untyped(text),
        Kind::Number if text.parse::<f64>().is_err() => {
            return Err(Error::data_format(format!("'{text}' is not a number."))
                .with_hint("write it as 1234.5, in any culture"));
        }
        Kind::Number => convert(Kind::Number, &[text.into(), "en-US".into()])?,
        kind => convert(kind, &[text.into()])?,
    };
    Ok(value.with_metadata(written.metadata().cloned()))
}
