// libLLVM is its components and nothing more, but CMake wants a source.
