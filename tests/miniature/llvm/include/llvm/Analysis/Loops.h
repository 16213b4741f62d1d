#pragma once

namespace llvm {
int countLoops();
}
