#include <fstream>
#include <string>

// Writes how many lines its input has.
int main(int, char **Arguments) {
  std::ifstream Input(Arguments[1]);
  int Lines = 0;
  for (std::string Line; std::getline(Input, Line);)
    ++Lines;
  std::ofstream(Arguments[2]) << "constexpr int OperationCount = " << Lines << ";\n";
}
