//! `pqfold sql`

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pqfold::stores::{Address, Script, Stores, Wanted, read_text};
use pqfold::{Inputs, Options, Project};

use crate::arguments::ValueFormat;
use crate::refresh::grid::counted;
use crate::report::{Failure, warn};

#[derive(clap::Args)]
#[command(after_help = examples!("sql Control setup.sql", "sql Sales -e 'SELECT TOP 5 * FROM dbo.Orders'"))]
pub struct Sql {
    /// The name or an id of a connection, a warehouse or a lakehouse in pqfold.toml, or a server/database
    connection: String,
    /// Batches between lines of GO [default: standard input]
    file: Option<PathBuf>,
    /// Use this T-SQL in place of FILE
    #[arg(short, long, value_name = "SQL", conflicts_with = "file", allow_hyphen_values = true)]
    expression: Option<String>,
    /// For each result. Only `table` is ever shortened
    #[arg(long, default_value = "table")]
    format: ValueFormat,
}

impl Sql {
    pub fn run(self, options: Options, out: &mut (dyn Write + Send)) -> Result<(), Failure> {
        let (file, address) = (self.file.filter(|file| file != "-"), Address::named(&self.connection));
        let open = |folder: &Path| {
            let stores = Stores::open(folder, options.clone())?;
            stores.find(&address).map(|store| (stores, store))
        };
        // The config is the script's, or else that of the current directory.
        let here = Path::new("");
        let (stores, store) =
            open(file.as_deref().and_then(Path::parent).unwrap_or(here)).or_else(|error| open(here).or(Err(error)))?;
        let text = match (self.expression, file) {
            (Some(text), _) => text,
            (_, Some(file)) => read_text(file)?,
            _ => std::io::read_to_string(std::io::stdin())?.trim_start_matches('\u{FEFF}').into(),
        };
        let visit = stores.visit(Arc::new(|| Ok(())))?;
        let ran = visit.run(&store, Script { text: &text, parameters: &[], wanted: Wanted::AllResults })?;
        let printer = Project::from_text("Result", "Rows", Options::default())?;
        for rows in &ran.results {
            printer.with(Inputs::new().value("Rows", rows.table().buffer()?)).start()?.write(
                "Result",
                self.format.into(),
                out,
            )?;
        }
        if ran.results.is_empty() || ran.rows_affected > 0 {
            warn(&format!("{} affected", counted(ran.rows_affected, "row")));
        }
        Ok(())
    }
}
