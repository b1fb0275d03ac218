//! Takes the place of `delta` in a build without it, in which a lakehouse still has its files.

use pqfold_eval::{Context, Result, Table};

use crate::store::Location;
use crate::{Host, without_feature};

#[derive(Default)]
pub struct Snapshots;

impl Host {
    pub(crate) fn note_missing(&self, _: &Location) {}
}

pub fn read(_: &Context, _: &Location) -> Result<Table> {
    Err(without_feature("delta"))
}

pub fn exists(_: &Context, _: &Location) -> Result<bool> {
    Err(without_feature("delta"))
}
