//! Parts that several views use.

pub mod controls;
pub mod layout;
pub mod marks;
pub mod range_picker;
pub mod sparkline;
pub mod table;
pub mod text;
pub mod ticks;
pub mod time_plot;
pub mod virtual_rows;
