add_tablegen(mlir-tblgen MLIR mlir-tblgen.cpp)
