def ModuleOp;
