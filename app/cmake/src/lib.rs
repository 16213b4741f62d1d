//! A CMake evaluator that runs nothing and remembers where each word was written.
