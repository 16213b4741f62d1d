def AllocaOp;
def LoadOp;
