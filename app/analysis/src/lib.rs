//! Link and scope rules for CMake builds, with verified patches.
