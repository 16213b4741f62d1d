#pragma once

namespace llvm {
int countInstructions();
}
