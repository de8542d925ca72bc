#pragma once

#include "ascendc/host_api/tiling/template_argument.h"

struct RowHeadTiling {
    struct {
        int64_t rows;
        int64_t width;
    } input;
    uint32_t length;
};

ASCENDC_TPL_ARGS_DECL(RowHead, ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT, C_DT_INT16),
                      ASCENDC_TPL_BOOL_DECL(isOrdered, 0, 1));
ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_DATATYPE_SEL(T, C_DT_FLOAT, C_DT_INT16),
                                     ASCENDC_TPL_BOOL_SEL(isOrdered, 0, 1)));
