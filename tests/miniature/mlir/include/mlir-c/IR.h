#pragma once

extern "C" int mlirCountOperations();
