//! Parts of several pages, which unlike widgets give commands.

pub mod buttons;
pub mod links;
pub mod timeline;
