//! Fabric's items: lakehouses, warehouses, and the navigation tables that lead to them.

#[cfg(feature = "delta")]
mod endpoint;
mod items;
mod lakehouse;
mod navigation;
mod warehouse;
mod workspace;

pub use items::{ItemKey, ItemKind, Items, Mapped, same_id, toml_key};
pub use lakehouse::Lakehouse;
pub use navigation::{key_text, navigation, row, workspaces};
pub use warehouse::warehouse;
pub use workspace::{Item, Workspace, holds_no_items};
