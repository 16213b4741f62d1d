//! CMake's one data type, the string, and the ways in which it is read: as a list, path, number, version or pattern.

pub mod list;
pub mod number;
pub mod path;
pub mod regex;
pub mod shell;
mod value;

pub use value::{Builder, Origin, Value};
