//! End-to-end tests: the command line and the Rust API, against SQLite files, a TDS server and Delta tables.

mod check;
mod command_line;
mod databases;
mod delta;
mod differential;
mod docs;
mod embedding;
mod engine;
mod examples;
mod exports;
mod files;
mod folding;
mod pipelines;
mod refresh;
mod repl;
mod sql_server;
mod support;
mod testing;
