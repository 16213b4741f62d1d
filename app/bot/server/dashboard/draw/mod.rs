//! Pictures, as SVG whose colours come from the style sheet.

pub mod charts;
pub mod graphs;
