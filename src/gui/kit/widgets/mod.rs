//! Parts that several views use.

pub mod clipboard;
pub mod controls;
pub mod layout;
pub mod marks;
pub mod range_picker;
pub mod scrollbar;
pub mod sparkline;
pub mod splitter;
pub mod table;
pub mod text;
pub mod text_view;
pub mod ticks;
pub mod time_plot;
pub mod virtual_rows;
