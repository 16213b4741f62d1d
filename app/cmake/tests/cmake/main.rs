//! The evaluator, through its public interface. Real CMake 4.2 or newer and Ninja must be on `PATH`.
#![cfg(test)]

mod case;
mod codemodel;
mod differential;
mod fuzz;
mod hostile;
mod model;
mod ours;
mod programs;
mod random;
mod real;
mod support;
mod tables;
