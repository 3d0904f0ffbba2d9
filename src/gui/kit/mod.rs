//! The theme, widgets, memos and background work. Nothing here knows the app's state or its commands.

pub mod background;
pub mod clock;
pub mod crash;
pub mod loader;
pub mod memo;
pub mod readiness;
pub mod theme;
pub mod widgets;
