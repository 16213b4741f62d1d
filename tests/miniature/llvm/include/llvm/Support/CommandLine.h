#pragma once

namespace llvm::cl {

void registerOption(const char *Name);

template <class T> struct opt {
  explicit opt(const char *Name) { registerOption(Name); }
  T Value{};
};

} // namespace llvm::cl
