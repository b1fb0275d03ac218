//! The database functions, and the databases that a server's name can be mapped to.

mod catalog;
mod connection;
mod driver;
mod functions;
mod keys;
mod links;
mod native;
mod navigation;
mod options;
mod pool;
#[cfg(feature = "postgres")]
mod postgres;
pub mod script;
mod spelling;
#[cfg(feature = "sql-server")]
mod sql_server;
#[cfg(feature = "sqlite")]
mod sqlite;
mod stream;
mod write;

pub(crate) use connection::{Open, is_loopback};
pub use connection::{Server, SqlConnection, SqliteConnection};
pub use keys::Keys;
pub use links::without_navigation;
pub use navigation::navigate;
#[cfg(feature = "postgres")]
pub use postgres::postgres_column;
#[cfg(feature = "sql-server")]
pub use sql_server::sql_server_column;
#[cfg(feature = "sqlite")]
pub use sqlite::sqlite_column;
pub use write::{Fitted, StoredColumn, Transaction};
