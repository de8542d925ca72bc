#pragma once

#include "register/tilingdata_base.h"

namespace optiling {

// The extents are those of x. `rows` counts the rows of all the planes of y.
BEGIN_TILING_DATA_DEF(CircularPadGradWideTilingData)
TILING_DATA_FIELD_DEF(int64_t, depth);
TILING_DATA_FIELD_DEF(int64_t, height);
TILING_DATA_FIELD_DEF(int64_t, width);
TILING_DATA_FIELD_DEF(int64_t, front);
TILING_DATA_FIELD_DEF(int64_t, back);
TILING_DATA_FIELD_DEF(int64_t, top);
TILING_DATA_FIELD_DEF(int64_t, bottom);
TILING_DATA_FIELD_DEF(int64_t, left);
TILING_DATA_FIELD_DEF(int64_t, right);
TILING_DATA_FIELD_DEF(int64_t, rows);
TILING_DATA_FIELD_DEF(int64_t, rowsPerCore);
TILING_DATA_FIELD_DEF(int64_t, columnsPerCore);
TILING_DATA_FIELD_DEF(int64_t, tileElems);
TILING_DATA_FIELD_DEF(int64_t, bufferNum);
END_TILING_DATA_DEF;

REGISTER_TILING_DATA_CLASS(CircularPadGradWide, CircularPadGradWideTilingData)

}  // namespace optiling
