//! What C, C++ and TableGen files include, declare, define and use.
